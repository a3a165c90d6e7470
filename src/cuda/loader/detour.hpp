#pragma once

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

/// The auditor includes this, so it uses the C library alone.
namespace warpfuzz::run {

/// Returns a function of the program's own C library, and not of the auditor's or of a library that wraps it.
inline void* c_library_function(const char* name) {
  void* library = dlmopen(LM_ID_BASE, LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, name);
}

/// Writes a jump to `replacement` over the start of `function`. Unlike a symbol that takes its place, that
/// also catches the C library's own calls. Returns false if the system does not allow it.
template <typename Function>
bool detour(void* function, Function* replacement) {
  struct [[gnu::packed]] {
#ifdef __x86_64__
    uint8_t jump[6] = {0xff, 0x25};  // jmp *0(%rip)
#else
    uint32_t jump[2] = {0x58000050, 0xd61f0200};  // ldr x16, .+8; br x16
#endif
    uintptr_t target = 0;
  } code;
  code.target = reinterpret_cast<uintptr_t>(replacement);
  if (function == nullptr) return false;
  char* const start = static_cast<char*>(function);
  char* const page = start - reinterpret_cast<uintptr_t>(start) % static_cast<uintptr_t>(getpagesize());
  const size_t bytes = static_cast<size_t>(start - page) + sizeof code;
  if (mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  std::memcpy(start, &code, sizeof code);
  __builtin___clear_cache(start, start + sizeof code);
  return mprotect(page, bytes, PROT_READ | PROT_EXEC) == 0;
}

}  // namespace warpfuzz::run
