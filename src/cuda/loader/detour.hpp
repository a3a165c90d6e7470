#pragma once

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

/// The auditor includes this, so it uses no C++ library.
namespace warpfuzz::run {

/// Returns a function of the program's own C library, and not of the auditor's or of a library that wraps it.
inline void* c_library_function(const char* name) {
  void* library = dlmopen(LM_ID_BASE, LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, name);
}

/// This is machine code that jumps to `target` from wherever it is put.
struct [[gnu::packed]] Jump {
  explicit Jump(uintptr_t to) : target(to) {}

#ifdef __x86_64__
  uint8_t code[6] = {0xff, 0x25};  // jmp *0(%rip)
#else
  uint32_t code[2] = {0x58000050, 0xd61f0200};  // ldr x16, .+8; br x16
#endif
  uintptr_t target;
};

/// This is machine code that replaces a call's first argument, and then jumps.
struct [[gnu::packed]] JumpWithArgument {
  JumpWithArgument(uintptr_t to, const void* first) : argument(first), jump(to) {}

#ifdef __x86_64__
  uint8_t code[2] = {0x48, 0xbf};  // movabs $argument, %rdi
#else
  uint32_t code[2] = {0x58000040, 0x14000003};  // ldr x0, .+8; b .+12
#endif
  const void* argument;
  Jump jump;
};

/// Calls `edit` while those bytes of code can be written. Returns false if the system does not allow it.
template <typename Edit>
bool edit_code(char* start, size_t size, Edit edit) {
  char* const page = start - reinterpret_cast<uintptr_t>(start) % static_cast<uintptr_t>(getpagesize());
  const size_t bytes = static_cast<size_t>(start - page) + size;
  if (mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  edit();
  __builtin___clear_cache(start, start + size);
  return mprotect(page, bytes, PROT_READ | PROT_EXEC) == 0;
}

/// Writes a jump to `replacement` over the start of `function`. Unlike a symbol that takes its place, that
/// also catches the C library's own calls. Returns false if the system does not allow it.
template <typename Function>
bool detour(void* function, Function* replacement) {
  const Jump jump(reinterpret_cast<uintptr_t>(replacement));
  return function != nullptr && edit_code(static_cast<char*>(function), sizeof jump,
                                          [&] { std::memcpy(function, &jump, sizeof jump); });
}

}  // namespace warpfuzz::run
