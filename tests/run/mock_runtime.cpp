// This program has the symbols of a static runtime of CUDA `MAJOR`, which the toolkit at hand may not be. It
// is compiled without optimisation, so its functions stay in this order. Those that do nothing are shorter
// than a jump.
#include <dlfcn.h>

#include <cstdio>

#define FUNCTION extern "C" [[gnu::aligned(32)]] int

/// It is the user's own, and lies outside the runtime.
FUNCTION cudaUsersHelper() { return 5; }

FUNCTION register_fat_binary() __asm__("__cudaRegisterFatBinary");
FUNCTION register_fat_binary() { return -1; }
FUNCTION cudaThreadSynchronize() { return -1; }
FUNCTION cudaGetLastError() { return -1; }
FUNCTION cudaFromALaterRelease() { return -1; }
#if MAJOR == 12
FUNCTION cudaGetDeviceProperties_v2() { return -1; }
#endif

FUNCTION cudaRuntimeGetVersion(int* version) {
  *version = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress") == nullptr ? -1 : -2;
  return std::puts("/cudart.shm.");
}

FUNCTION libcudart_static_0123() { return -1; }

int main(int argc, char** /*argv*/) {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  std::printf("%d %d %d\n", version / 1000, cudaGetLastError(), cudaUsersHelper());
  return argc > 1 ? cudaFromALaterRelease() : 0;
}
