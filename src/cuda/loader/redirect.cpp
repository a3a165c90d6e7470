// This is an auditor for the dynamic loader (LD_AUDIT). It answers every request for NVIDIA's runtime or
// driver with the stand-in in its own folder, before any RPATH is searched, and even if the request is a full
// path. It is loaded into every process under `warpfuzz run`, so it uses no C++ library.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/loader/auditor.hpp"
#include "cuda/loader/library_stand_ins.hpp"
#include "cuda/loader/rendezvous.hpp"

namespace {

char first_folder[PATH_MAX];

bool starts_with(const char* text, const char* prefix) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
}

/// Python wheels put a hash in the name, as in "libcudart-1a2b3c4d.so.12".
const char* stand_in_for(const char* file) {
  if (std::strcmp(file, warpfuzz::run::kForkServerLibrary) == 0) return file;
  if (starts_with(file, "libcuda.so")) return "libcuda.so.1";
  if (!starts_with(file, "libcudart.") && !starts_with(file, "libcudart-"))
    return warpfuzz::library_stand_in_for(file);
  if (std::strstr(file, ".so.12") != nullptr) return "libcudart.so.12";
  if (std::strstr(file, ".so.13") != nullptr || std::strcmp(file, "libcudart.so") == 0)
    return "libcudart.so.13";
  return nullptr;
}

}  // namespace

const char* warpfuzz::run::run_folder() { return first_folder; }

extern "C" unsigned la_version(unsigned version) {
  if (const char* folder = std::getenv(warpfuzz::run::kFolderVariable))
    std::snprintf(first_folder, sizeof first_folder, "%s", folder);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

extern "C" char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned stage) {
  // The loader holds its lock until it has copied the answer.
  static char path[PATH_MAX];
  const char* slash = std::strrchr(name, '/');
  const char* stand_in = stage == LA_SER_ORIG ? stand_in_for(slash == nullptr ? name : slash + 1) : nullptr;
  Dl_info self;
  if (stand_in == nullptr || dladdr(path, &self) == 0) return const_cast<char*>(name);
  const auto folder_length = static_cast<int>(std::strrchr(self.dli_fname, '/') - self.dli_fname);
  std::snprintf(path, sizeof(path), "%.*s/%s", folder_length, self.dli_fname, stand_in);
  return path;
}
