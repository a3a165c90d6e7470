#pragma once

#include <map>
#include <optional>

#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::checks {

/// The global memory that a dependent kernel touches while the kernel ahead of it may still run. That is
/// whatever no thread's `griddepcontrol.wait` happens before, and every load through the non-coherent cache,
/// which ptxas may move above the wait. `flags` are those of a stamp.
class EarlyAccesses {
 public:
  explicit EarlyAccesses(emulator::Launch& launch) : launch_(launch) {}

  void on_wait(emulator::Warp& warp, emulator::LaneMask lanes);
  emulator::LaneMask early_lanes(const emulator::Warp& warp, const emulator::MemoryUse& use,
                                 emulator::LaneMask lanes);

  /// `lanes` are the early ones of the pattern.
  void add(const emulator::Page& page, const emulator::AccessPattern& pattern, emulator::LaneMask lanes,
           uint32_t flags, uint32_t site);
  void add_range(const emulator::Page& page, emulator::ByteRange range, uint32_t flags, uint32_t site);
  /// It adds only the lanes that are early.
  void add_run(const emulator::Warp& warp, const emulator::Instruction& in, const emulator::Page& page,
               const emulator::Run& run, uint32_t flags);

  std::vector<TouchedRange> footprint();

 private:
  TouchedBytes& touched(const emulator::Page& page, uint32_t flags);

  emulator::Launch& launch_;
  std::optional<AccessTime> first_wait_;  ///< Other blocks may learn of it through a flag.
  std::map<uint64_t, std::array<TouchedBytes, 4>> pages_;
};

}  // namespace warpfuzz::checks
