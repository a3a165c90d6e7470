// Links no CUDA. It loads the library argv[1], calls its main with the other arguments and unloads it, twice.
#include <dlfcn.h>

int main(int argc, char** argv) {
  int status = 0;
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen(argv[1], RTLD_NOW);
    if (plugin == nullptr) return 99;
    status |= reinterpret_cast<int (*)(int, char**)>(dlsym(plugin, "main"))(argc - 1, argv + 1);
    dlclose(plugin);
  }
  return status;
}
