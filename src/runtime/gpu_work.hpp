#pragma once

#include <vector>

#include "gpu/gpu.hpp"
#include "runtime/memory/transfers.hpp"
#include "runtime/streams/timelines.hpp"

/// The runtime's work in the terms of a GPU, where a timeline is a queue.
namespace warpfuzz::runtime {

std::vector<gpu::Point> points_of(std::span<const Moment> moments);

// These only start the transfer.
void start_transfer(gpu::Gpu& gpu, const Copy& copy, const Transfer& ends);
void start_transfer(gpu::Gpu& gpu, const Fill& fill, const Transfer& ends);

/// The kinds that the runtime can judge when it does not see what kernels touch.
CheckSet checks_on_gpu(CheckSet checks);

}  // namespace warpfuzz::runtime
