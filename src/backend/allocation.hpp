#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <memory>
#include "model/finding.hpp"

namespace warpfuzz {

using DeviceAddress = uint64_t;

/// A texture or surface object is an allocation of no bytes, so that it is made, freed, leaked and reset as
/// memory is.
enum class MemoryKind : uint8_t {
  Device,
  Pinned,
  Managed,
  Variable,
  DeviceHeap,
  Reserved,
  Array,
  TextureObject,
  SurfaceObject
};

struct Texture;

inline constexpr int kMaxDevices = 32;

/// Says who may reach memory. A kernel may use an allocation if their two masks share a bit.
using AccessMask = uint64_t;
inline constexpr AccessMask kEveryDevice = ~AccessMask{0};
/// The ordinary memory of a device has this bit, and so have its own kernels and those of its enabled peers.
constexpr AccessMask memory_of(int device) { return AccessMask{1} << device; }
/// Only a device's own kernels have this bit. A pool's memory has it for each device that was granted access.
constexpr AccessMask granted_to(int device) { return memory_of(device) << kMaxDevices; }

/// How findings speak of an allocation, and where it lies.
struct AllocationOrigin {
  MemoryKind kind = MemoryKind::Device;
  std::string_view api;                   ///< A literal such as "cudaMalloc".
  std::string name;                       ///< A variable's or buffer's name, if it has one.
  std::vector<uintptr_t> host_addresses;  ///< The call's return addresses, innermost first.
  int device = 0;
  AccessMask access = kEveryDevice;
  std::shared_ptr<const Texture> texture;  ///< Only an array, a texture object and a surface object have one.
  std::string description;  ///< It takes the place of "allocation from cudaMalloc", as for a tensor.
};

/// A part of a reserved range that has memory behind it. The masks hold `granted_to` bits.
struct Mapping {
  DeviceAddress base = 0;
  uint64_t size = 0;
  AccessMask readers = 0;
  AccessMask writers = 0;
};

struct Allocation {
  DeviceAddress base = 0;
  uint64_t size = 0;
  AllocationOrigin origin;
  bool freed = false;
  std::vector<uintptr_t> freed_at;  ///< Return addresses, as in `origin`.
  /// Only a reserved range has these, by their bases. They alone give access to it.
  std::map<DeviceAddress, Mapping> mappings;
};

const Mapping* mapping_at(const Allocation& allocation, DeviceAddress address);
/// Says what keeps `user` from some byte of a reserved range, such as "not mapped". It is empty if nothing
/// does.
std::string_view mapping_problem(const Allocation& reserved, DeviceAddress address, uint64_t size,
                                 AccessMask user, bool writes);

/// Such as "the 400-byte allocation 'matrix' from cudaMalloc".
std::string describe(const Allocation& allocation);
/// Adds the places where `allocation` was made and freed to the finding's sites.
void add_allocation_sites(const Allocation& allocation, Finding& finding);

}  // namespace warpfuzz
