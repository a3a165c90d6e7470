// A user's CUDA program. Its first argument chooses what it does.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

#include <chrono>
#include <vector>
#include "runtime/kernels.hpp"

extern "C" int cublasCreate_v2();

namespace {

int* allocate(size_t count) {
  void* data = nullptr;
  cudaMalloc(&data, count * sizeof(int));
  return static_cast<int*>(data);
}

/// Returns whether CUDA reported an error.
int fill(size_t allocated, int written) {
  int* data = allocate(allocated);
  kernels::fill(data, written, 1);
  return cudaFree(data) == cudaSuccess ? 0 : 1;
}

int upload_64_mib() {
  const std::string bytes(size_t{64} << 20, 'x');
  return cudaMemcpy(allocate(bytes.size() / sizeof(int)), bytes.data(), bytes.size(), cudaMemcpyDefault);
}

int print() {
  kernels::print(1);
  std::puts("launched");
  cudaDeviceSynchronize();
  std::puts("synchronised");
  kernels::print(2);
  return 0;
}

int touch_managed_memory() {
  void* managed = nullptr;
  cudaMallocManaged(&managed, 4);
  kernels::nothing(1, 1);
  return *static_cast<volatile int*>(managed);
}

int refill_and_exit() {
  fill(1, 1);
  void* pinned = nullptr;
  cudaMallocHost(&pinned, 4);
  cudaMemcpyAsync(allocate(1), pinned, 4, cudaMemcpyHostToDevice);
  *static_cast<int*>(pinned) = 1;
  return 0;
}

/// Sends pinned bytes from `first` on through a file and back, in each of three ways, while a download into
/// the first word of their page is pending. Returns how many ways failed.
int use_files_beside_a_download(size_t first) {
  constexpr ssize_t kSize = 20'000;
  fill(1, 1);
  void* pinned = nullptr;
  cudaMallocHost(&pinned, kSize + 4);
  char* const bytes = static_cast<char*>(pinned) + first;
  const auto failed = [&](auto save, auto load) {
    bytes[kSize - 1] = 'x';
    cudaMemcpyAsync(pinned, allocate(1), 4, cudaMemcpyDeviceToHost);
    const bool saved = save();
    bytes[kSize - 1] = 0;
    cudaDeviceSynchronize();
    cudaMemcpyAsync(pinned, allocate(1), 4, cudaMemcpyDeviceToHost);
    const bool loaded = load();
    cudaDeviceSynchronize();
    return saved && loaded && bytes[kSize - 1] == 'x' ? 0 : 1;
  };
  std::FILE* const raw = std::tmpfile();
  std::FILE* const buffered = std::tmpfile();
  return failed([&] { return pwrite(fileno(raw), bytes, kSize, 0) == kSize; },
                [&] { return read(fileno(raw), bytes, kSize) == kSize; }) +
         failed([&] { return std::fwrite(bytes, kSize, 1, buffered) == 1; },
                [&] {
                  return std::fseek(buffered, 0, SEEK_SET) == 0 &&
                         std::fread(bytes, 4, kSize / 4, buffered) == kSize / 4;
                }) +
         failed([&] { return std::ofstream("saved").write(bytes, kSize).good(); },
                [&] { return std::ifstream("saved").read(bytes, kSize).good(); });
}

int read_device_memory_on_the_host() { return *static_cast<volatile int*>(allocate(1)); }

/// As a sanitizer or Python's fault handler sets one up.
int crash_with_a_small_signal_stack() {
  constexpr size_t kGuardBytes = size_t{1} << 20;
  constexpr size_t kStackBytes = size_t{32} << 10;
  void* memory = mmap(nullptr, kGuardBytes + kStackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const stack_t stack = {.ss_sp = static_cast<char*>(memory) + kGuardBytes, .ss_size = kStackBytes};
  if (mprotect(stack.ss_sp, kStackBytes, PROT_READ | PROT_WRITE) != 0 || sigaltstack(&stack, nullptr) != 0)
    return 1;
  return read_device_memory_on_the_host();
}

int abort_on_error() {
  if (fill(8, 9) != 0) std::abort();
  return 0;
}

int free_after_main() {
  static int* data = allocate(1);
  return fill(1, 1) + std::atexit([] { cudaFree(data); });
}

int outlive_the_parent() {
  std::array<int, 2> parent_alive{};
  if (pipe(parent_alive.data()) != 0 || fork() != 0) return 0;
  close(parent_alive[1]);
  char byte = 0;
  if (read(parent_alive[0], &byte, 1) == 0) usleep(300'000);
  return fill(8, 9);
}

int launch_and_download(int* data) {
  int value = 0;
  kernels::fill(data, 1, 1);
  return cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost) == cudaSuccess ? value : 0;
}

/// Launches the same kernel while `goes_on`. One long round makes the loop look endless without much work.
template <class Condition>
int repeat_launch(Condition goes_on) {
  int* data = allocate(1);
  for (int round = 0; round < 100; ++round) launch_and_download(data);
  usleep(1'100'000);
  while (launch_and_download(data) != 0 && goes_on()) continue;
  return cudaGetLastError();
}

int repeat_until_a_deadline() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1600);
  return repeat_launch([deadline] { return std::chrono::steady_clock::now() < deadline; });
}

int repeat_with_a_count_on_the_heap() {
  static auto* const left = new int(500);
  return repeat_launch([] { return --*left > 0; });
}

int download_unset_bytes(int status) {
  int value = 0;
  fill(1, 1);
  cudaMemcpy(&value, allocate(1), sizeof value, cudaMemcpyDeviceToHost);
  return status;
}

template <class... Arguments>
int call(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

int ask_the_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  std::array<char, 64> name{};
  int multiprocessors = 0;
  call(dlsym(driver, "cuInit"), 0);
  call(dlsym(driver, "cuDeviceGetName"), name.data(), 64, 0);
  call(dlsym(driver, "cuDeviceGetAttribute"), &multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  std::printf("%s, %d\n", name.data(), multiprocessors);
  return fill(1, 1);
}

/// Offsets and sizes are those of each toolkit's own headers.
int ask_both_runtimes() {
  struct Abi {
    const char* library;
    const char* function;
    size_t multiprocessors_at;
    size_t shared_opt_in_at;
    size_t size;
  };
  for (const Abi& abi : {Abi{"libcudart.so.12", "cudaGetDeviceProperties_v2", 388, 696, 1032},
                         Abi{"libcudart.so.13", "cudaGetDeviceProperties", 384, 672, 1008}}) {
    void* library = dlopen((std::string("/not/installed/") + abi.library).c_str(), RTLD_NOW);
    std::array<int, 300> words{};
    words.fill(-1);
    call(dlvsym(library, abi.function, abi.library), words.data(), 0);
    std::printf("%d %d %d %d\n", words[abi.multiprocessors_at / 4], words[abi.shared_opt_in_at / 4],
                words[abi.size / 4 - 1], words[abi.size / 4]);
  }
  return 0;
}

int fill_and_verify() {
  std::vector<int> values(100'000);
  int* data = allocate(values.size());
  kernels::fill(data, static_cast<int>(values.size()), 1);
  cudaMemcpy(values.data(), data, values.size() * sizeof(int), cudaMemcpyDeviceToHost);
  return values == std::vector(values.size(), 1) ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, int (*)()> modes = {
      {"correct", [] { return fill(8, 8); }},
      {"no-cuda", [] { return 0; }},
      {"overrun", [] { return fill(8, 9); }},
      {"long", [] { return fill(100'000, 100'000); }},
      {"verify", fill_and_verify},
      {"livelock", [] { return repeat_launch([] { return true; }); }},
      {"deadline", repeat_until_a_deadline},
      {"countdown", repeat_with_a_count_on_the_heap},
      {"unset-and-pass", [] { return download_unset_bytes(0); }},
      {"unset-and-fail", [] { return download_unset_bytes(3); }},
      {"null-call", [] { return fill(1, 1) + call(dlsym(RTLD_DEFAULT, "no_such_function")); }},
      {"large", upload_64_mib},
      {"fail", [] { return fill(8, 8) + 7; }},
      {"leak", [] { return allocate(1) == nullptr ? 1 : fill(1, 1); }},
      {"texture", [] { return static_cast<int>(cudaFreeMipmappedArray(nullptr)); }},
      {"driver-launch", [] { return call(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchGrid")); }},
      {"wait", [] { return fill(8, 9) + pause(); }},
      {"cublas", cublasCreate_v2},
      {"print", print},
      {"managed", touch_managed_memory},
      {"refill", refill_and_exit},
      {"files-beside", [] { return use_files_beside_a_download(4); }},
      {"files-within", [] { return use_files_beside_a_download(0); }},
      {"segfault", read_device_memory_on_the_host},
      {"small-signal-stack", crash_with_a_small_signal_stack},
      {"abort-on-error", abort_on_error},
      {"free-late", free_after_main},
      {"outlive", outlive_the_parent},
      {"driver", ask_the_driver},
      {"abi", ask_both_runtimes}};
  // If the path of a library follows, its `main` is first called with the arguments after that.
  const bool has_plugin = argc > 2 && argv[2][0] == '/';
  if (has_plugin && call(dlsym(dlopen(argv[2], RTLD_NOW), "main"), argc - 2, argv + 2) != 0) return 1;
  return argc > 1 ? modes.at(argv[1])() : 0;
}
