#include "harness/workers/device_variants.hpp"

#include <fmt/core.h>

#include <array>

#include "device/control.hpp"

namespace warpfuzz {
namespace {

template <auto kField>
constexpr DeviceTrait trait(std::string_view name) {
  return {name, [](const DeviceModel& model) { return std::to_string(uint64_t{model.*kField}); },
          [](const DeviceModel& from, DeviceModel& to) { to.*kField = from.*kField; }};
}

constexpr DeviceTrait kComputeCapability = {
    "compute capability",
    [](const DeviceModel& model) { return fmt::format("{}.{}", model.major, model.minor); },
    [](const DeviceModel& from, DeviceModel& to) {
      to.major = from.major;
      to.minor = from.minor;
    }};

constexpr std::array kTraits = {
    trait<&DeviceModel::concurrent_managed_access>("concurrentManagedAccess"),
    trait<&DeviceModel::shared_bytes_per_block_opt_in>("sharedMemPerBlockOptin"),
    trait<&DeviceModel::shared_bytes_per_multiprocessor>("sharedMemPerMultiprocessor"),
    trait<&DeviceModel::reserved_shared_bytes_per_block>("reservedSharedMemPerBlock"),
    trait<&DeviceModel::multiprocessors>("multiProcessorCount"),
    trait<&DeviceModel::max_threads_per_multiprocessor>("maxThreadsPerMultiProcessor"),
    trait<&DeviceModel::max_blocks_per_multiprocessor>("maxBlocksPerMultiProcessor"),
    trait<&DeviceModel::global_bytes>("totalGlobalMem"),
    kComputeCapability};

std::string infix_of(const DeviceTrait& trait) { return fmt::format(" with the {} of ", trait.name); }

}  // namespace

std::span<const DeviceTrait> device_traits() { return kTraits; }

std::string variant_name(std::string_view model, const DeviceTrait& trait, std::string_view donor) {
  return fmt::format("{}{}{}", model, infix_of(trait), donor);
}

DeviceModel model_or_variant_named(std::string_view name) {
  for (const DeviceTrait& trait : kTraits) {
    const std::string infix = infix_of(trait);
    const size_t position = name.find(infix);
    if (position == std::string_view::npos) continue;
    DeviceModel model = device::device_model_named(name.substr(0, position));
    trait.copy(device::device_model_named(name.substr(position + infix.size())), model);
    return model;
  }
  return device::device_model_named(name);
}

}  // namespace warpfuzz
