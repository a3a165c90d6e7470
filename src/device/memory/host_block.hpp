#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "device/memory/host_arena.hpp"

namespace warpfuzz::device {

/// Host memory that kernels can reach: pinned, managed or registered. Only the runtime's own blocks, which
/// are not borrowed, can be closed to the program.
class HostBlock {
 public:
  /// It gives null if the system has no room.
  static std::unique_ptr<HostBlock> allocate(HostArena& arena, uint64_t size, MemoryKind kind,
                                             unsigned flags);
  /// The program's own memory, from `cudaHostRegister`, or a GPU driver's managed memory.
  static std::unique_ptr<HostBlock> borrow(void* memory, uint64_t size, unsigned flags,
                                           MemoryKind kind = MemoryKind::Pinned);
  HostBlock(const HostBlock&) = delete;
  HostBlock& operator=(const HostBlock&) = delete;
  ~HostBlock();

  DeviceAddress base() const { return base_; }
  uint64_t size() const { return size_; }
  /// Includes the slack after the block, in which nothing else can lie.
  DeviceAddress mapped_end() const { return base_ + mapped_size_; }
  MemoryKind kind() const { return kind_; }
  unsigned flags() const { return flags_; }
  bool is_borrowed() const { return pages_.mapping == nullptr; }
  bool is_registered() const { return is_borrowed() && kind_ == MemoryKind::Pinned; }
  bool is_freed() const { return backing_ == nullptr; }
  /// The device's view of `address`.
  std::byte* backing(DeviceAddress address) const { return backing_ + (address - base_); }

  /// Closes the pages that overlap the range to the program. Guards nest.
  void guard(DeviceAddress begin, DeviceAddress end);
  void unguard(DeviceAddress begin, DeviceAddress end);
  bool is_guarded(DeviceAddress address) const;
  /// Opens or closes the pages that overlap the range, whatever their guards.
  void set_open(DeviceAddress begin, DeviceAddress end, bool open) const;
  /// Gives the memory back, but keeps the addresses closed and out of use.
  void free();

 private:
  HostBlock() = default;

  HostArena::Pages pages_;
  DeviceAddress base_ = 0;
  std::byte* backing_ = nullptr;
  uint64_t size_ = 0;
  uint64_t mapped_size_ = 0;
  MemoryKind kind_ = MemoryKind::Pinned;
  unsigned flags_ = 0;
  std::vector<uint32_t> guards_by_page_;
};

}  // namespace warpfuzz::device
