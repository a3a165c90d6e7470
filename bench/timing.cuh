// Device buffers, inputs, timing and the table of everyday.cu.
#pragma once
#include <cuda_runtime.h>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static void require(bool ok, const char* what) {
  if (!ok) {
    std::printf("FAILED: %s\n", what);
    std::exit(1);
  }
}

static void require(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorName(status)); }

template <class Prepare, class Work>
static double median_seconds(Prepare prepare, Work work) {
  double times[3];
  for (double& time : times) {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    work();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times, times + 3);
  return times[1];
}

template <class T>
struct Device {
  T* data;
  size_t count;
  explicit Device(size_t n) : count(n) { require(cudaMalloc(&data, n * sizeof(T))); }
  explicit Device(const std::vector<T>& host) : Device(host.size()) {
    require(cudaMemcpy(data, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  ~Device() { cudaFree(data); }
  std::vector<T> download() const {
    std::vector<T> host(count);
    require(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
};

static unsigned next_random() {
  static unsigned state = 1;
  state = state * 1664525u + 1013904223u;
  return state ^ (state >> 15);
}
static std::vector<float> small_whole_numbers(size_t count) {
  std::vector<float> values(count);
  for (float& value : values) value = float(next_random() % 5) - 2;
  return values;
}

static bool close(const std::vector<float>& a, const std::vector<float>& b) {
  return std::equal(a.begin(), a.end(), b.begin(),
                    [](float x, float y) { return std::fabs(x - y) <= 1e-3f * (1 + std::fabs(y)); });
}

struct Times {
  double device, host;
};
/// The output is cleared before each launch, so that none is an exact repeat, which warpfuzz would not run.
template <class T, class Launch, class Loop>
static Times time_both(const Device<T>& output, Launch launch, Loop loop) {
  const auto clear = [&] {
    require(cudaMemset(output.data, 0, output.count * sizeof(T)));
    require(cudaDeviceSynchronize());
  };
  return {median_seconds(clear,
                         [&] {
                           launch();
                           require(cudaGetLastError());
                           require(cudaDeviceSynchronize());
                         }),
          median_seconds([] {}, loop)};
}

static int print_table(int argc, char** argv,
                       const std::vector<std::pair<std::string, Times (*)()>>& kernels) {
  double log_seconds = 0, log_ratio = 0, count = 0;
  for (const auto& [name, measure] : kernels) {
    if (argc > 1 && std::find(argv + 1, argv + argc, name) == argv + argc) continue;
    const Times times = measure();
    std::printf("%-10s %9.6f s %8.2f x native\n", name.c_str(), times.device, times.device / times.host);
    std::fflush(stdout);
    log_seconds += std::log(times.device), log_ratio += std::log(times.device / times.host), ++count;
  }
  std::printf("%-10s %9.6f s %8.2f x native\n", "mean", std::exp(log_seconds / count),
              std::exp(log_ratio / count));
  return 0;
}
