#pragma once

#include <vector>

#include "backend/gpu/gpu.hpp"
#include "device/memory/transfers.hpp"
#include "device/streams/timelines.hpp"

/// The runtime's work in the terms of a GPU, where a timeline is a queue.
namespace warpfuzz::runtime {

std::vector<gpu::Point> points_of(std::span<const Moment> moments);

// These only start the transfer.
void start_transfer(gpu::Gpu& gpu, const Copy& copy, const Transfer& ends);
void start_transfer(gpu::Gpu& gpu, const Fill& fill, const Transfer& ends);

/// The kinds that the runtime can judge when it does not see what kernels touch.
CheckSet checks_on_gpu(CheckSet checks);

}  // namespace warpfuzz::runtime
