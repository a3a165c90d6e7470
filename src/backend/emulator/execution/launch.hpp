#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backend/emulator/checks/state.hpp"
#include "backend/emulator/execution/block.hpp"
#include "backend/emulator/execution/local_objects.hpp"
#include "backend/emulator/execution/polled_words.hpp"
#include "backend/emulator/execution/writable_memory.hpp"
#include "backend/emulator/memory/global_memory.hpp"

namespace warpfuzz::emulator {

inline constexpr uint64_t kDefaultStackBytes = 1024;

/// What outlives a launch.
struct Machine {
  explicit Machine(BackendOptions backend_options)
      : options(std::move(backend_options)), memory(options.memory_cap), reporter(options) {}

  BackendOptions options;
  GlobalMemory memory;
  checks::Reporter reporter;
  CaseSettings settings;
  std::unique_ptr<checks::StoreLog> store_log;
  std::vector<uint64_t> stack_limits = std::vector<uint64_t>(kMaxDevices, kDefaultStackBytes);
  /// The size of a device's buffer for `printf` is fixed once a kernel has printed.
  std::array<bool, kMaxDevices> has_printed = {};
  uint64_t launches_in_case = 0;
  bool is_in_huge_case = false;
  bool has_left_out_blocks =
      false;           ///< A launch of this case has, so memory may hold poison in place of their results.
  uint64_t clock = 0;  ///< What the clock registers count.
  std::vector<std::unique_ptr<Block>> spare_blocks;

  Probe* probe() const { return options.coverage == nullptr ? nullptr : options.coverage->probe; }
};

/// Thrown to end a launch, after its finding has been reported.
struct LaunchFailure {
  LaunchStatus status;
};

/// Thrown to leave out the rest of a launch, with no finding, when what it does depends on blocks that were
/// left out.
struct LaunchStopped {};

/// One kernel from its start to its end. It owns all that is particular to it, so that any number of launches
/// of one kernel can be under way.
struct Launch {
  Launch(Machine& on, const Kernel& code, const LaunchRequest& request);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  Machine& machine;
  const Kernel& kernel;
  uint64_t number;  ///< It counts the launches of the case.
  LaunchShape shape;
  Dim3 cluster;
  bool has_explicit_cluster;
  uint64_t max_resident_blocks;
  CheckSet checks;
  int device;
  AccessMask access;
  std::vector<std::byte> parameters;
  WritableMemory writable;
  std::map<uint64_t, MemoryObject> addressed_parameters;
  std::vector<Lanes<uint32_t>>
      constants;  ///< The kernel's own, with its parameters and dimensions filled in.
  LocalObjects local_objects;
  uint64_t grid_workspace = 0;  ///< The address of a cooperative launch's grid barrier.
  std::vector<std::unique_ptr<Block>> resident;

  uint64_t changes = 0;  ///< Counts what may end a wait: stores of new values, and exits.
  /// It has changed global memory or what is known of that, or has used something else that outlasts it.
  bool had_effect = false;
  bool polled_global = false;  ///< Some thread may be waiting for another block.
  bool idled = false;          ///< Some lanes went to rest in this round.
  PolledWords polled_words;
  bool signals_host = false;
  bool sets_host_flag = false;
  bool has_set_flag = false;
  bool starts_dependents = false;
  bool waits_before_dependents = false;
  /// These become `OperationResult::host_pages`.
  std::map<DeviceAddress, std::vector<std::byte>> host_pages;
  uint8_t* edges;  ///< `Coverage::edges`, or null.
  std::array<uint8_t, 1024> comparison_samples{};

  Poison poison = Poison::None;
  const Instruction* steered_by_poison =
      nullptr;                        ///< The last instruction whose address or guard it decided.
  std::unique_ptr<Page> poison_page;  ///< Dropped accesses go there.

  checks::LaunchRecords records;

  void count_edge(uint32_t hash) const {
    if (edges == nullptr) return;
    uint8_t& count = edges[hash % Coverage::kEdgeCount];
    count += count != UINT8_MAX ? 1 : 0;
  }
  /// Call it before an atomic or volatile store to global memory.
  void note_signal(const Page& page, const Instruction& store);
  Block* find_resident(uint64_t ordinal) const;
  /// Gives a parameter as memory, for a kernel that takes its address, or null if there is no such parameter.
  MemoryObject* parameter(uint64_t index);
};

inline uint64_t index_in(const Dim3& extent, const Dim3& position) {
  return (uint64_t{position.z} * extent.y + position.y) * extent.x + position.x;
}

/// The position of the `index`th element of `extent`, with x counting fastest.
inline Dim3 position_in(const Dim3& extent, uint64_t index) {
  if (index < extent.x) return {static_cast<uint32_t>(index), 0, 0};
  const uint64_t row = index / extent.x;
  return {static_cast<uint32_t>(index % extent.x), static_cast<uint32_t>(row % extent.y),
          static_cast<uint32_t>(row / extent.y)};
}

}  // namespace warpfuzz::emulator
