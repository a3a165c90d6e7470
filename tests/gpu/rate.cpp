// Measures how many small cases a second a GPU runs: in a bare loop that keeps its buffers, through the
// guarded back end, and through that with coverage. The exit status is 1 if those keep less than a half and a
// quarter.

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>

#include "backend/gpu/card.hpp"
#include "backend/gpu/jit.hpp"
#include "device/control.hpp"
#include "device/modules/registry.hpp"
#include "gpu/sample_kernels.hpp"
#include "ptx/fat_binary.hpp"

namespace warpfuzz {
namespace {

constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);
constexpr int kRounds = 5;
constexpr int kCasesPerRound = 10'000;

using Values = std::array<int, kCount>;

/// The median of some rounds, after one to warm up. `run_case` adds one to each value on the GPU.
template <class Run>
double rate_of(const Run& run_case) {
  std::array<double, kRounds + 1> rates{};
  for (double& rate : rates) {
    const auto start = std::chrono::steady_clock::now();
    for (int number = 0; number < kCasesPerRound; ++number) {
      Values in;
      Values out;
      std::iota(in.begin(), in.end(), number);
      run_case(number, in, out);
      if (!std::ranges::equal(in, out, [](int a, int b) { return a + 1 == b; }))
        throw Refusal("a result is wrong");
    }
    rate = kCasesPerRound / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(rates.begin() + 1, rates.end());
  return rates[1 + kRounds / 2];
}

/// With the driver calls that NVIDIA's runtime makes for `cudaMemcpy` and `<<<>>>`.
double bare_rate() {
  const gpu::Driver& driver = gpu::driver();
  void* library = dlopen(gpu::kDriverFile, RTLD_NOW);
  const auto upload = reinterpret_cast<decltype(&cuMemcpyHtoD)>(dlsym(library, "cuMemcpyHtoD_v2"));
  const auto download = reinterpret_cast<decltype(&cuMemcpyDtoH)>(dlsym(library, "cuMemcpyDtoH_v2"));
  if (upload == nullptr || download == nullptr) throw Refusal("the driver is not NVIDIA's");
  const device::RegisteredSymbol symbol = device::registry().kernel(samples::add_one_stub()).value();
  CUfunction kernel = nullptr;
  driver.cuModuleGetFunction(&kernel, gpu::load_image(ptx::registered_image(symbol.binary->wrapper).data()),
                             symbol.name);
  CUdeviceptr from = 0;
  CUdeviceptr to = 0;
  int count = kCount;
  int64_t shift = 0;
  driver.cuMemAlloc(&from, kBytes);
  driver.cuMemAlloc(&to, kBytes);
  std::array<void*, 4> arguments = {&to, &from, &count, &shift};
  return rate_of([&](int /*number*/, const Values& in, Values& out) {
    upload(from, in.data(), kBytes);
    driver.cuLaunchKernel(kernel, 2, 1, 1, kCount / 2, 1, 1, 0, nullptr, arguments.data(), nullptr);
    download(out.data(), to, kBytes);
  });
}

double guarded_rate(Coverage* coverage) {
  device::configure({.backend = {.coverage = coverage}, .gpu = gpu::Options{}});
  return rate_of([&](int number, const Values& in, Values& out) {
    device::begin_case({.schedule_seed = static_cast<uint64_t>(number)});
    void* from = nullptr;
    void* to = nullptr;
    cudaMalloc(&from, kBytes);
    cudaMalloc(&to, kBytes);
    cudaMemcpy(from, in.data(), kBytes, cudaMemcpyHostToDevice);
    samples::add_one(static_cast<int*>(to), static_cast<int*>(from), kCount);
    cudaMemcpy(out.data(), to, kBytes, cudaMemcpyDeviceToHost);
    cudaFree(from);
    cudaFree(to);
    device::end_case();
  });
}

int measure() {
  gpu::load_driver(gpu::kDriverFile);
  gpu::Card card(0);
  card.open();
  const auto coverage = std::make_unique<Coverage>();
  const double bare = bare_rate();
  const double guarded = guarded_rate(nullptr);
  const double covered = guarded_rate(coverage.get());
  fmt::print("{}\nbare loop      {:6.0f} cases/s\n", card.model().product, bare);
  fmt::print("guarded        {:6.0f} cases/s, {:.2f} of that\n", guarded, guarded / bare);
  fmt::print("with coverage  {:6.0f} cases/s, {:.2f} of that\n", covered, covered / bare);
  return guarded >= bare / 2 && covered >= bare / 4 ? 0 : 1;
}

}  // namespace
}  // namespace warpfuzz

int main() {
  try {
    return warpfuzz::measure();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu_rate: %s\n", error.what());
    return 2;
  }
}
