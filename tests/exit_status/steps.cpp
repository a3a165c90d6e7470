// This is a user's CUDA program that ignores errors. Each of its arguments names a step.
#include <alloca.h>
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "kernels.hpp"

namespace {

void die_inside_a_kernel(int* x) {
  std::thread([] {
    sleep(1);
    kill(getpid(), SIGKILL);
  }).detach();
  launch::count_for_ever(x);
}

/// Leaves the launch less stack than the emulator needs, though enough to enter it.
void launch_with_little_stack(int* x) {
  constexpr uintptr_t kLeftBytes = 3 << 10;
  pthread_attr_t attributes;
  void* bottom = nullptr;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom, &size);
  // The first launch binds the symbols, for which the dynamic loader needs stack too.
  launch::put(x, 0);
  void* volatile taken =
      alloca(reinterpret_cast<uintptr_t>(&size) - reinterpret_cast<uintptr_t>(bottom) - kLeftBytes);
  if (taken != nullptr) launch::race_in_header(x);
}

/// The kernel writes only the first element of a new buffer, and `count` of them are copied out.
void download_from_partly_written(size_t count) {
  void* x = nullptr;
  cudaMalloc(&x, launch::kElements * sizeof(int));
  launch::put(static_cast<int*>(x), 0);
  std::array<int, launch::kElements> copy{};
  cudaMemcpy(copy.data(), x, count * sizeof(int), cudaMemcpyDeviceToHost);
}

void retry_for_ever(int* x) {
  do launch::put(x, 0);
  while (cudaDeviceSynchronize() != cudaSuccess);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void(int*)>> steps = {
      {"good", [](int* x) { launch::put(x, 0); }},
      {"overrun", [](int* x) { launch::put(x, launch::kElements); }},
      {"race", launch::race},
      {"header", launch::race_in_header},
      {"barrier", launch::lack_one_barrier},
      {"assert", [](int* /*x*/) { launch::fail_an_assertion(); }},
      {"count", launch::count_for_ever},
      {"download-set", [](int* /*x*/) { download_from_partly_written(1); }},
      {"download-unset", [](int* /*x*/) { download_from_partly_written(2); }},
      {"retry", retry_for_ever},
      {"crash", [](int* /*x*/) { std::raise(SIGSEGV); }},
      {"killed", die_inside_a_kernel},
      {"close-files", [](int* /*x*/) { closefrom(STDERR_FILENO + 1); }},
      {"gibibyte", [](int* /*x*/) { launch::touch_a_gibibyte(); }},
      {"little-stack", [](int* x) { std::thread(launch_with_little_stack, x).join(); }}};
  void* x = nullptr;
  cudaMalloc(&x, launch::kElements * sizeof(int));
  cudaMemset(x, 0, launch::kElements * sizeof(int));
  for (int i = 1; i < argc; ++i) {
    steps.at(argv[i])(static_cast<int*>(x));
    cudaDeviceSynchronize();
  }
}
