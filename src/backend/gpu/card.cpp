#include "backend/gpu/card.hpp"

#include <fmt/core.h>

#include <array>

#include "backend/gpu/driver.hpp"

namespace warpfuzz::gpu {
namespace {

constexpr int kAttributeCount = 160;

DeviceModel model_from(const std::vector<int>& attributes) {
  const auto value = [&](int attribute) { return static_cast<uint32_t>(attributes.at(attribute)); };
  const auto extent = [&](int first) { return Dim3{value(first), value(first + 1), value(first + 2)}; };
  return {.name = "GPU",
          .major = attributes.at(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          .minor = attributes.at(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = value(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .max_threads_per_multiprocessor = value(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .max_blocks_per_multiprocessor = value(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          .max_threads_per_block = value(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .max_block = extent(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
          .max_grid = extent(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
          .shared_bytes_per_block = value(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
          .shared_bytes_per_block_opt_in = value(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .shared_bytes_per_multiprocessor = value(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          .reserved_shared_bytes_per_block = value(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
          .concurrent_managed_access = value(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0};
}

}  // namespace

Card::Card(int ordinal) : attributes_(kAttributeCount) {
  driver().cuDeviceGet(&handle_, ordinal);
  std::array<char, 256> name{};
  driver().cuDeviceGetName(name.data(), name.size() - 1, handle_);
  product_ = name.data();
  for (int attribute = 1; attribute < kAttributeCount; ++attribute) {
    driver().cuDeviceGetAttribute.attempt(&attributes_[attribute], static_cast<CUdevice_attribute>(attribute),
                                          handle_);
  }
  model_ = model_from(attributes_);
  model_.product = product_;
  driver().cuDeviceTotalMem(&model_.global_bytes, handle_);
}

bool Card::has_virtual_memory() const {
  return attributes_[CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] != 0;
}

uint64_t Card::open() {
  CUcontext context = nullptr;
  if (const CUresult result = driver().cuDevicePrimaryCtxRetain.attempt(&context, handle_))
    throw Refusal(fmt::format("cannot use the {}: {}", product_, describe_error(result)));
  context_ = context;
  make_current();
  size_t free = 0;
  size_t total = 0;
  driver().cuMemGetInfo(&free, &total);
  return free;
}

void Card::make_current() const {
  thread_local void* current = nullptr;
  if (current != context_) driver().cuCtxSetCurrent(static_cast<CUcontext>(context_));
  current = context_;
}

}  // namespace warpfuzz::gpu
