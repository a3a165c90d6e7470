#include "plot/pipeline.hpp"

#include <algorithm>

namespace plot {
namespace {

std::shared_ptr<CUstream_st> new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw Error(status, what);
}

std::shared_ptr<void> allocate_on_device(size_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, cudaFree};
}

Pipeline::Pipeline(const Layout& layout)
    : layout_(layout), compute_(new_stream()), upload_(new_stream()), download_(new_stream()) {
  require(layout.buckets >= 1 && layout.buckets <= kMaxBuckets, "a layout of 1 to 128 buckets");
  check(cudaDeviceSynchronize(), "earlier work");
}

cudaError_t Pipeline::drain() const {
  cudaError_t first_error = cudaSuccess;
  for (cudaStream_t stream : {upload(), compute(), download()}) {
    const cudaError_t status = cudaStreamSynchronize(stream);
    if (first_error == cudaSuccess) first_error = status;
  }
  return first_error;
}

void Pipeline::finish() const {
  check(drain(), "a pass");
  check(cudaGetLastError(), "a launch");
}

std::shared_ptr<void> Pipeline::pinned(size_t bytes) {
  if (bytes == 0) return nullptr;
  const auto fitting = std::ranges::lower_bound(pinned_, bytes, {}, &PinnedBlock::bytes);
  const auto idle = std::find_if(fitting, pinned_.end(),
                                 [](const PinnedBlock& block) { return block.memory.use_count() == 1; });
  if (idle != pinned_.end()) return idle->memory;
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return pinned_.insert(fitting, {{memory, cudaFreeHost}, bytes})->memory;
}

void Pipeline::copy_to_host(void* to, const void* from, size_t bytes) const {
  if (bytes != 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, compute()), "a download");
  finish();
}

}  // namespace plot
