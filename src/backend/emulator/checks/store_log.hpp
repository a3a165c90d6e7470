#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include <map>
#include "backend/backend.hpp"
#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {
struct Access;
struct Kernel;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// The latest stores and copies of a case, from which a wrong result is traced back to the thread that stored
/// it. The oldest give way once the log is full.
class StoreLog {
 public:
  explicit StoreLog(uint64_t max_bytes) : max_bytes_(max_bytes) {}

  void add_store(const emulator::Access& access, emulator::LaneMask lanes);
  /// Notes bytes of global memory that one thread's bulk copy has stored.
  void add_bulk_store(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                      uint64_t address, uint32_t size);
  void add_copy(uint64_t to, uint64_t from, uint64_t size);
  /// Notes an upload or a memset.
  void add_host_write(uint64_t to, uint64_t size);
  /// `bytes` are those that have just arrived at the host's address `to`.
  void add_download(uint64_t to, uint64_t from, std::span<const std::byte> bytes);

  /// This is `Backend::last_store`.
  std::optional<LastStore> last_store(std::span<const std::byte> element) const;

 private:
  enum class Kind : uint8_t { Store, Copy, Download, HostWrite };

  struct Entry {
    uint64_t begin;
    uint64_t size;
    Kind kind;
    uint8_t lane_bytes = 0;
    uint16_t first_thread = 0;
    uint32_t site = 0;
    uint64_t source = 0;  ///< It is a store's block, or the address that a copy came from.
    uint64_t launch = 0;
  };
  struct LaunchEntry {
    const emulator::Kernel* kernel;
    LaunchShape shape;
  };

  void add(const Entry& entry);
  void add_lanes(const emulator::Warp& warp, const emulator::Instruction& in, uint64_t address,
                 uint32_t first_lane, uint32_t lanes, uint8_t lane_bytes);
  LastStore describe(const Entry& store, uint64_t address) const;

  uint64_t max_bytes_;
  uint64_t bytes_ = 0;
  std::deque<Entry> entries_;
  /// The program may have reused the memory of a download, which only its bytes can show.
  std::deque<std::vector<std::byte>> downloads_;
  std::map<uint64_t, LaunchEntry> launches_;
};

}  // namespace warpfuzz::checks
