// This is part of the auditor, so it uses no C++ library. It changes the value of NVRTC's own symbol,
// which catches every way of binding to it, and leaves the real function whole.
#include "cuda/loader/watch_nvrtc.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace warpfuzz::run {
namespace {

/// A process may hold several versions of NVRTC. The loader's lock guards changes.
std::array<uintptr_t, 8> real_functions;
size_t loads = 0;

template <size_t Index>
int get_cubin(void* program, char* cubin) {
  void* driver = dlmopen(LM_ID_BASE, "libcuda.so.1", RTLD_NOW);
  void* through = driver == nullptr ? nullptr : dlsym(driver, "warpfuzz_get_cubin");
  const uintptr_t real = real_functions[Index];
  return through == nullptr
             ? reinterpret_cast<int (*)(void*, char*)>(real)(program, cubin)
             : reinterpret_cast<int (*)(uintptr_t, void*, char*)>(through)(real, program, cubin);
}

constexpr std::array kWrappers = {get_cubin<0>, get_cubin<1>, get_cubin<2>, get_cubin<3>,
                                  get_cubin<4>, get_cubin<5>, get_cubin<6>, get_cubin<7>};

template <class T>
T* table_of(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    // The loader relocates these entries only where it may write them.
    const uintptr_t address = entry->d_un.d_ptr;
    if (entry->d_tag == tag)
      return reinterpret_cast<T*>(address < library.l_addr ? library.l_addr + address : address);
  }
  return nullptr;
}

/// It goes by the GNU hash table: four counts, a Bloom filter, the buckets, and a word for each symbol whose
/// lowest bit ends its bucket.
ElfW(Sym) * find_symbol(const link_map& library, std::string_view name) {
  const auto* table = table_of<const uint32_t>(library, DT_GNU_HASH);
  if (table == nullptr) return nullptr;
  uint32_t hash = 5381;
  for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
  const uint32_t* buckets = table + 4 + table[2] * (sizeof(uintptr_t) / sizeof(uint32_t));
  const uint32_t* chains = buckets + table[0];
  for (uint32_t index = buckets[hash % table[0]]; index != 0; ++index) {
    ElfW(Sym)* symbol = table_of<ElfW(Sym)>(library, DT_SYMTAB) + index;
    if (name == table_of<const char>(library, DT_STRTAB) + symbol->st_name) return symbol;
    if ((chains[index - table[1]] & 1) != 0) break;
  }
  return nullptr;
}

}  // namespace

/// Where this fails, the library's cubins are refused when they are loaded.
void watch_nvrtc(const link_map& library) {
  const char* slash = std::strrchr(library.l_name, '/');
  if (!std::string_view(slash == nullptr ? library.l_name : slash + 1).starts_with("libnvrtc")) return;
  ElfW(Sym)* symbol = find_symbol(library, "nvrtcGetCUBIN");
  if (symbol == nullptr) return;
  const uintptr_t real = library.l_addr + symbol->st_value;
  size_t slot = 0;
  while (slot < loads && real_functions[slot] != real) ++slot;
  // The page may hold code or data too, so it loses no right.
  const auto value = reinterpret_cast<uintptr_t>(&symbol->st_value);
  void* page = reinterpret_cast<void*>(value - value % static_cast<uintptr_t>(getpagesize()));
  if (slot == kWrappers.size() || mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
  if (slot == loads) real_functions[loads++] = real;
  symbol->st_value = reinterpret_cast<uintptr_t>(kWrappers[slot]) - library.l_addr;
}

}  // namespace warpfuzz::run
