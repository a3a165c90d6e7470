#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/program/linked_module.hpp"
#include "backend/emulator/program/register_allocation.hpp"

namespace warpfuzz::emulator {

/// Bytes of a stack frame or a thread's stack.
struct StackRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  auto operator<=>(const StackRange&) const = default;
};

struct CallSite {
  uint32_t statement = 0;
  const Function* callee =
      nullptr;  ///< Null for an indirect call and for a function that the device supplies.
  std::vector<StackRange> results;
  std::vector<StackRange> arguments;
};

/// A decoded function. Its instructions point into its own arrays, so it stays where it is built.
struct Function {
  const ptx::Module* unit = nullptr;
  const ptx::Function* syntax = nullptr;
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  std::vector<const Instruction*> successors;
  std::vector<Lanes<uint32_t>> constants;
  std::vector<IrInstruction> launch_constants;  ///< They write into each launch's copy of `constants`.
  std::vector<CallSite> calls;
  std::vector<std::string> refusals;  ///< Why each unsupported instruction is.
  FrameLayout frame;
  uint32_t stack_bytes = 0;
  uint32_t local_bytes = 0;  ///< Its local variables are the part of its frame that a GPU needs too.
  std::vector<StackRange> results;
  std::vector<StackRange> parameters;

  struct Source {
    std::string_view mnemonic;
    uint32_t location;
    uint32_t ptx_line;
  };
  std::vector<Source> sources;  ///< There is one for each statement.
  std::vector<ptx::Location> locations;
  std::set<uint32_t> library_files;  ///< These files of its locations are not the user's.
  /// The numbers of its memory accesses, as `Instruction::site` has them.
  uint32_t first_site = 0;
  uint32_t site_count = 0;
  /// The registers whose values go to or come from a `wgmma` are numbered from 1. For each instruction that
  /// has one, this lists the numbers of its results and then of its inputs.
  std::vector<uint32_t> fragment_numbers;
  uint32_t fragment_count = 0;
};

/// One chain of direct calls from the kernel to a function.
struct CallPath {
  const Function* function = nullptr;
  const CallPath* caller = nullptr;
  const Instruction* call = nullptr;
  /// It is added to the sites of the function's accesses, so that the record of an access tells who called.
  uint32_t site_offset = 0;
  /// They are in the order of `Function::calls`, and null where the path is not followed.
  std::vector<const CallPath*> callees;
};

/// A memory access as one path reaches it. The path is null if it is not known.
struct MemorySite {
  const Instruction* instruction = nullptr;
  const CallPath* path = nullptr;
};

struct SharedVariable {
  std::string name;
  uint32_t size = 0;
  bool is_reserved = false;  ///< The device sets it aside, and clears it for each block.
  uint32_t address = 0;
};

/// The pointers through which a kernel may store to global memory.
struct StoreTargets {
  bool anywhere = false;                    ///< Some come from memory, or are put together from pieces.
  std::vector<uint64_t> parameter_offsets;  ///< These words of its parameters may be such pointers.
  std::vector<uint64_t> addresses;          ///< These are fixed in its code.
};

/// A kernel with all that it may call, decoded for it alone: shared variables and sites are numbered per
/// kernel.
struct Kernel {
  /// The index of the launch's dynamic shared memory, which every array of unknown length names.
  static constexpr uint32_t kDynamicShared = 0;

  KernelInfo info;
  MutantId mutant = 0;  ///< Set it before the kernel is built.
  std::deque<std::string> mutated_mnemonics;
  std::deque<Function> functions;  ///< The entry first.
  std::unordered_map<uint64_t, const Function*> function_at;
  std::vector<SharedVariable> shared_variables = {{}};
  std::deque<CallPath> call_paths;  ///< The entry's own first.
  std::vector<MemorySite> memory_sites;
  /// This is a cache, which is filled when a race first needs it.
  mutable std::optional<std::vector<SourceFrame>> barrier_frames;
  std::vector<const Instruction*> comparisons;
  StoreTargets store_targets;
  uint32_t entry_edge = 0;
  bool has_guesses = false;  ///< Some load has `MemoryUse::is_guess`.
  bool lines_are_watched = false;
  bool is_toolkits = false;         ///< It is a kernel of CUB or Thrust, in their own headers.
  bool is_tritons = false;          ///< Triton has compiled it, and has laid out its shared memory.
  bool has_compact_shared = false;  ///< See addresses.hpp.
  /// Not every access to its shared memory is over by its block's next barrier, or else a proxy fence
  /// matters.
  bool is_asynchronous = false;
  bool has_conditions = false;  ///< Some instruction may wait with `Wait::Condition`.

  /// Gives the index of the variable that a generic address of the block's own lies in, or has strayed from.
  /// There may be no such variable.
  uint64_t shared_variable_at(uint64_t address) const {
    return has_compact_shared ? nearest_shared_variable(address) : sparse_variable_at(address);
  }

 private:
  uint64_t nearest_shared_variable(uint64_t address) const;
};

/// Instructions that cannot be run are no error here, but refuse when they are reached.
void build_kernel(Kernel& kernel, LinkedModule& module, LinkedModule::Symbol& entry, const CheckSet& checks);

/// Gives the inlined frames of an instruction, from the innermost up to its own function.
std::vector<SourceFrame> source_stack(const Instruction& instruction);
/// The same, and on through the calls of the site's path.
std::vector<SourceFrame> source_stack(const MemorySite& site);
/// Gives an instruction's name in PTX, such as "shfl.sync.idx.b32".
std::string_view mnemonic_of(const Instruction& instruction);

}  // namespace warpfuzz::emulator
