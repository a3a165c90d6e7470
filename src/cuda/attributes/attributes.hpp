#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <string>
#include "model/device_model.hpp"

namespace warpfuzz::device {

/// The newest CUDA version whose API the runtime follows.
inline constexpr int kDriverVersion = 13000;

/// Such as "0000:01:00.0" for bus 1.
std::string pci_bus_id(int bus);
/// Reads the forms "domain:bus:device.function", "domain:bus:device" and "bus:device.function".
std::optional<int> pci_bus_in(const char* id);

/// The value of a `cudaDeviceAttr` or `CUdevice_attribute`, which share their numbers. Here and below, `real`
/// holds a card's own values, if there is a card.
std::optional<int> device_attribute(const DeviceModel& model, int device, int attribute,
                                    std::span<const int> real = {});

/// Fills a `cudaDeviceProp` as CUDA 12 or 13 lays it out, whichever toolkit's headers are at hand.
void write_device_properties(const DeviceModel& model, int device, int cuda_major, void* properties,
                             std::span<const int> real = {});

/// Fills the 16 bytes of a device UUID.
void write_device_uuid(const DeviceModel& model, int device, char* uuid);

}  // namespace warpfuzz::device
