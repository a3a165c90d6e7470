// Starts as cuBLAS does: it loads the driver before main, and asks it for an entry point on first use.
#include <dlfcn.h>

namespace {

void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);

}  // namespace

extern "C" int cublasCreate_v2() {
  void* function = nullptr;
  using GetProcAddress = int (*)(const char*, void**, int, unsigned long long, void*);
  return reinterpret_cast<GetProcAddress>(dlsym(kDriver, "cuGetProcAddress_v2"))("cuInit", &function, 12000,
                                                                                 0, nullptr);
}
