#include "gpu/emulated_card.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"

namespace warpfuzz::testing {
namespace {

CheckSet what_hardware_sees() {
  CheckSet checks;
  for (const FindingKind kind : {FindingKind::IndexOverflow, FindingKind::UninitializedRead,
                                 FindingKind::DataRace, FindingKind::SyncMisuse}) {
    checks.set(kind, false);
  }
  return checks;
}

[[noreturn]] void stall() {
  for (;;) pause();
}

CUresult error_for(LaunchStatus status) {
  switch (status) {
    case LaunchStatus::Completed: return CUDA_SUCCESS;
    case LaunchStatus::IllegalAddress: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case LaunchStatus::MisalignedAddress: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case LaunchStatus::Assert: return CUDA_ERROR_ASSERT;
    case LaunchStatus::Abandoned:
    case LaunchStatus::Trap: return CUDA_ERROR_LAUNCH_FAILED;
    case LaunchStatus::Suspended:
    case LaunchStatus::Hang: break;
  }
  stall();
}

}  // namespace

EmulatedCard::EmulatedCard()
    : model_{.product = "Emulated card", .multiprocessors = 2, .global_bytes = kTotalBytes},
      emulator_(emulator::make_emulator(
          {.model = model_,
           .checks = what_hardware_sees(),
           .on_finding = [](const Finding&) {},
           .on_printf = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }})) {}

CUresult EmulatedCard::submit(CUstream stream, std::function<void()> work) {
  stream->work.push_back(std::move(work));
  return error_;
}

CUresult EmulatedCard::run(CUstream stream, uint64_t until) {
  while (error_ == CUDA_SUCCESS && stream->done < until) {
    stream->work.front()();
    stream->work.pop_front();
    ++stream->done;
    milliseconds_ += 0.001;
  }
  return error_;
}

void EmulatedCard::run_kernel(const LaunchRequest& request) {
  const char* stalled = std::getenv("EMULATED_GPU_STALLS");
  if (stalled != nullptr && emulator_->kernel_info(request.kernel).name.find(stalled) != std::string::npos)
    stall();
  emulator_->begin_case({});
  const OperationResult result = launch(*emulator_, request);
  milliseconds_ += static_cast<double>(result.warp_instructions) * 1e-6;
  error_ = error_for(result.status);
}

void EmulatedCard::map(CUdeviceptr base, uint64_t size) {
  emulator_->map_host(base, reinterpret_cast<std::byte*>(base), size, {.kind = MemoryKind::Pinned});
}

uint64_t EmulatedCard::unmap(CUdeviceptr base) {
  const uint64_t size = emulator_->find(base)->size;
  emulator_->release(base, {});
  return size;
}

bool EmulatedCard::is_pageable(CUdeviceptr address) {
  const Allocation* allocation = emulator_->find(address);
  return allocation == nullptr || allocation->freed;
}

/// Only a module's variables are the emulator's own memory.
void EmulatedCard::copy(CUdeviceptr to, CUdeviceptr from, uint64_t size) {
  std::vector<std::byte> bytes(size);
  if (emulator_->is_device_address(from)) {
    emulator_->read(bytes, from);
  } else {
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(from), size);
  }
  if (emulator_->is_device_address(to)) return emulator_->write(to, bytes);
  std::memcpy(reinterpret_cast<void*>(to), bytes.data(), size);
}

}  // namespace warpfuzz::testing
