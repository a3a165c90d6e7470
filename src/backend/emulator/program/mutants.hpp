#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// A kernel's mutants: which of them a case reaches, and the kernel with one of them.
class KernelMutants {
 public:
  KernelMutants(Kernel& original, LinkedModule& module);

  /// Gives the original if it has no such mutant.
  Kernel& with(MutantId mutant, const CheckSet& checks);

  /// Call it before each launch of a survey. It watches every instruction, as line coverage does.
  void watch();
  /// Tells of every mutant, if the kernel has been watched since the last call.
  void report(const BackendOptions& options);

 private:
  struct Site {
    Mutant mutant;
    /// The site is reached if any of these runs.
    std::span<const Instruction* const> witnesses;
  };

  void add_sites(const Function& function);

  Kernel& original_;
  LinkedModule& module_;
  std::deque<std::vector<const Instruction*>> instructions_;  ///< Each function's are sorted by statement.
  std::vector<Site> sites_;
  /// They are never freed, since the checkers' records of memory point to their instructions.
  std::map<MutantId, std::unique_ptr<Kernel>> mutated_;
  bool is_watched_ = false;
};

}  // namespace warpfuzz::emulator
