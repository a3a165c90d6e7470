#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/device_model.hpp"

namespace warpfuzz {

/// `DeviceTrait` is a limit or attribute in which device models differ.
struct DeviceTrait {
  std::string_view name;  ///< The name is that of the member of `cudaDeviceProp`.
  std::string (*text)(const DeviceModel& model);
  void (*copy)(const DeviceModel& from, DeviceModel& to);
};

std::span<const DeviceTrait> device_traits();

/// Names, for a worker alone, a card that does not exist: `model` with one trait of `donor`.
std::string variant_name(std::string_view model, const DeviceTrait& trait, std::string_view donor);

/// Takes such a name, or any that `--device` takes.
DeviceModel model_or_variant_named(std::string_view name);

}  // namespace warpfuzz
