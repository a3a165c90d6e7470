// As NVRTC does, this library asks the driver for an undocumented table, and carries on without it.
#include <dlfcn.h>

int main() {
  const void* table = nullptr;
  const char id[16] = {};
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable");
  return reinterpret_cast<int (*)(const void**, const void*)>(function)(&table, id) == 0 ? 1 : 0;
}
