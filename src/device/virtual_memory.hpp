#pragma once

#include <any>
#include <map>

#include "device/platform.hpp"
#include "device/streams/streams.hpp"

namespace warpfuzz::device {

/// Reserved address ranges, and the physical memory that a program maps into them. The bytes of a mapping lie
/// at its addresses. Physical memory is an allocation of its own, which holds them while they are not mapped.
class VirtualMemory {
 public:
  using Handle = uint64_t;
  struct Physical {
    int device = 0;
    uint64_t size = 0;
    DeviceAddress contents = 0;
    uint64_t retains = 1;
    bool is_mapped = false;
    std::any description;  ///< The program can read back what it asked for.
  };

  static constexpr uint64_t kGranularity = uint64_t{2} << 20;

  VirtualMemory(Platform& platform, Streams& streams) : platform_(platform), streams_(streams) {}

  DeviceAddress reserve(uint64_t size, uint64_t alignment, const Call& call);
  void free(DeviceAddress base, uint64_t size, const Call& call);

  Handle create(uint64_t size, int device, const Call& call);
  Physical& at(Handle handle);
  /// The memory lasts until it has been unmapped too.
  void release(Handle handle, const Call& call);
  Handle retain_mapped_at(DeviceAddress address);

  void map(DeviceAddress address, uint64_t size, Handle handle);
  // The range of these must cut no mapping in two. Only `unmap` allows gaps in it.
  void unmap(DeviceAddress address, uint64_t size, const Call& call);
  void set_access(DeviceAddress address, uint64_t size, int device, bool may_read, bool may_write);

  const Mapping* find_mapping(DeviceAddress address);
  int device_of(const Mapping& mapping) { return physical_.at(handles_.at(mapping.base)).device; }

 private:
  Allocation& reservation_holding(DeviceAddress address, uint64_t size);
  std::vector<Mapping> whole_mappings(DeviceAddress address, uint64_t size);
  void drop_if_unused(Handle handle, const Call& call);

  Platform& platform_;
  Streams& streams_;
  std::map<Handle, Physical> physical_;
  std::map<DeviceAddress, Handle> handles_;  ///< It says what is mapped at each mapping's base.
};

}  // namespace warpfuzz::device
