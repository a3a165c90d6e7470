#pragma once

#include <cstring>
#include <initializer_list>

/// The auditor includes this file, so it uses no C++ library.
namespace warpfuzz {

/// The file of warpfuzz's that answers for one of NVIDIA's libraries of routines, or null. A request without
/// a version gets the newest, and Python wheels may put a hash in the name.
inline const char* library_stand_in_for([[maybe_unused]] const char* file) {
#ifdef WARPFUZZ_LIBRARY_STAND_INS
  for (const char* stand_in : {WARPFUZZ_LIBRARY_STAND_INS}) {
    const size_t stem = std::strcspn(stand_in, ".");
    if (std::strcspn(file, ".-") != stem || std::strncmp(file, stand_in, stem) != 0) continue;
    const char* ending = std::strstr(file, ".so");
    const size_t length = std::strlen(stand_in + stem);
    if (ending == nullptr) continue;
    if (std::strcmp(ending, ".so") == 0) return stand_in;
    if (std::strncmp(ending, stand_in + stem, length) == 0 &&
        (ending[length] == '\0' || ending[length] == '.'))
      return stand_in;
  }
#endif
  return nullptr;
}

}  // namespace warpfuzz
