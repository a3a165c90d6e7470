#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/device_model.hpp"

namespace warpfuzz::gpu {

/// What the driver says of one GPU. The driver must have been loaded.
class Card {
 public:
  explicit Card(int ordinal);
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;

  int handle() const { return handle_; }
  const DeviceModel& model() const { return model_; }
  /// The index is a `CUdevice_attribute`. Those that the driver does not know are zero.
  const std::vector<int>& attributes() const { return attributes_; }
  bool has_virtual_memory() const;

  /// Creates the card's context, and returns the bytes that are then free.
  uint64_t open();
  /// Binds the context to the calling thread.
  void make_current() const;

 private:
  int handle_ = 0;
  std::string product_;
  std::vector<int> attributes_;
  DeviceModel model_;
  void* context_ = nullptr;
};

}  // namespace warpfuzz::gpu
