#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/checks/hang.hpp"
#include "backend/emulator/checks/happens_before.hpp"
#include "backend/emulator/checks/reporter.hpp"
#include "backend/emulator/execution/block.hpp"
#include "backend/emulator/memory/global_memory.hpp"

namespace warpfuzz::emulator {

/// What outlives a launch.
struct Machine {
  explicit Machine(BackendOptions backend_options)
      : options(std::move(backend_options)), memory(options.memory_cap), reporter(options) {}

  BackendOptions options;
  GlobalMemory memory;
  checks::Reporter reporter;
  CaseSettings settings;
  uint64_t launches_in_case = 0;
  uint64_t clock = 0;  ///< What the clock registers count.
  std::vector<std::unique_ptr<Block>> spare_blocks;
};

/// Thrown to end a launch, after its finding has been reported.
struct LaunchFailure {
  LaunchStatus status;
};

/// One running kernel.
struct Launch {
  Launch(Machine& on, Kernel& code, const LaunchRequest& request);

  Machine& machine;
  Kernel& kernel;
  LaunchShape shape;
  CheckSet checks;
  const std::byte* parameter_bytes;
  std::map<uint64_t, MemoryObject> addressed_parameters;
  uint64_t grid_workspace = 0;  ///< The address of a cooperative launch's grid barrier.
  std::vector<std::unique_ptr<Block>> resident;
  std::vector<std::unique_ptr<MemoryObject>> freed;  ///< By device `free`; records may still point into them.

  uint64_t changes = 0;        ///< Counts what may end a wait: stores of new values, and exits.
  bool polled_global = false;  ///< Some thread may be waiting for another block.
  bool polled_host = false;    ///< Some thread may be waiting for the host.
  bool idled = false;          ///< Some lanes went to rest in this round.
  uint8_t* edges;              ///< `Coverage::edges`, or null.
  std::array<uint8_t, 1024> comparison_samples{};

  Poison poison = Poison::None;
  const Instruction* steered_by_poison =
      nullptr;                        ///< The last instruction whose address or guard it decided.
  std::unique_ptr<Page> poison_page;  ///< Dropped accesses go there.

  checks::HappensBefore order;
  checks::RaceDetector races;
  checks::HangDetector hangs;

  void count_edge(uint32_t hash) const {
    if (edges == nullptr) return;
    uint8_t& count = edges[hash % Coverage::kEdgeCount];
    count += count != UINT8_MAX ? 1 : 0;
  }
  Block* find_resident(uint64_t ordinal) const;
  /// For a kernel that takes its address. Null if there is no such parameter.
  MemoryObject* parameter(uint64_t index);
};

/// The position of the `index`th element of `extent`, with x counting fastest.
inline Dim3 position_in(const Dim3& extent, uint64_t index) {
  if (index < extent.x) return {static_cast<uint32_t>(index), 0, 0};
  const uint64_t row = index / extent.x;
  return {static_cast<uint32_t>(index % extent.x), static_cast<uint32_t>(row % extent.y),
          static_cast<uint32_t>(row / extent.y)};
}

LaunchResult run_launch(Machine& machine, Kernel& kernel, const LaunchRequest& request);

}  // namespace warpfuzz::emulator
