// The auditor also takes the place of a runtime that is linked statically, in three steps.
//
// 1. When the loader has mapped a file that holds one, the file is given a dependency on the stand-in. So the
//    stand-in is loaded, searched, started and finished just as if the file had been linked with it.
// 2. When the loader has mapped everything, and before any constructor runs, the runtime's functions are
//    rebound to the stand-in's.
// 3. A runtime that could not be rebound, for want of symbols, looks up the driver's entry points at its
//    first call. It is refused then, so a file whose CUDA code is never used does no harm.

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "cuda/loader/auditor.hpp"
#include "cuda/loader/closed_libraries.hpp"
#include "cuda/loader/detour.hpp"
#include "cuda/loader/rendezvous.hpp"
#include "cuda/loader/static_runtime.hpp"
#include "cuda/loader/watch_nvrtc.hpp"

namespace warpfuzz::run {
namespace {

using Dynamic = ElfW(Dyn);

/// A dynamic section that starts with this tag is a copy, and the value is the address of the original.
constexpr ElfW(Sxword) kCopyTag = DT_LOOS;
/// A file's cookie is the address of its `link_map`, with this bit if its runtime is rebound.
constexpr uintptr_t kReboundBit = 1;

constexpr const char* kRelink =
    "Check an unstripped copy, or build it in a fresh folder after: "
    "export NVCC_APPEND_FLAGS=\"$NVCC_APPEND_FLAGS -cudart shared -lineinfo\"";

/// The loader's lock guards it.
bool has_copies = false;

link_map& map_of(uintptr_t cookie) { return *reinterpret_cast<link_map*>(cookie & ~kReboundBit); }

const char* name_of(const link_map& map) {
  return map.l_name[0] != '\0' ? map.l_name : reinterpret_cast<const char*>(getauxval(AT_EXECFN));
}

/// A program that was started as an argument of the loader has no `AT_BASE`, and is not the process's file.
const char* path_of(const link_map& map) {
  return map.l_name[0] == '\0' && getauxval(AT_BASE) != 0 ? "/proc/self/exe" : name_of(map);
}

const char* file_name_of(const link_map& map) {
  const char* slash = std::strrchr(map.l_name, '/');
  return slash == nullptr ? map.l_name : slash + 1;
}

void refuse_file(const link_map& map, const char* why, const char* remedy) {
  std::array<char, kMaxAlarmBytes> message{};
  std::snprintf(message.data(), message.size(), "%.600s %s. %s", name_of(map), why, remedy);
  raise_alarm(run_folder(), message.data());
}

/// The loader has yet to read the file's dependencies from `l_ld`, so it is shown a copy with one more. That
/// comes just before the C library, whose input and output the stand-in wraps, and so after any sanitizer.
bool add_dependency(link_map& map, uintptr_t strings, const char* library) {
  Dynamic* end = map.l_ld;
  while (end->d_tag != DT_NULL) ++end;
  Dynamic* const place = std::find_if(map.l_ld, end, [&](const Dynamic& entry) {
    return entry.d_tag == DT_NEEDED &&
           std::strcmp(reinterpret_cast<const char*>(strings + entry.d_un.d_val), LIBC_SO) == 0;
  });
  auto* const copy = static_cast<Dynamic*>(std::calloc(end - map.l_ld + 3, sizeof(Dynamic)));
  if (copy == nullptr) return false;
  copy[0] = {kCopyTag, {reinterpret_cast<uintptr_t>(map.l_ld)}};
  Dynamic* const added = std::copy(map.l_ld, place, copy + 1);
  *added = {DT_NEEDED, {reinterpret_cast<uintptr_t>(library) - strings}};
  std::copy(place, end, added + 1);
  map.l_ld = copy;
  return has_copies = true;
}

bool prepare_to_rebind(link_map& map) {
  const ElfFile file(path_of(map));
  const char* stand_in = StaticRuntime(file).stand_in();
  return stand_in != nullptr && !is_closed_library(map.l_name) &&
         add_dependency(map, map.l_addr + file.address_of(".dynstr"), stand_in);
}

bool rebind_runtime(const link_map& map, const link_map& first) {
  const ElfFile file(path_of(map));
  const StaticRuntime runtime(file);
  for (const link_map* other = &first; other != nullptr && runtime.stand_in() != nullptr;
       other = other->l_next) {
    if (std::strcmp(file_name_of(*other), runtime.stand_in()) == 0)
      return runtime.rebind(map.l_addr, ElfFile(other->l_name), other->l_addr);
  }
  return false;
}

void rebind_runtimes(link_map& first) {
  for (link_map* map = &first; map != nullptr; map = map->l_next) {
    Dynamic* const copy = map->l_ld;
    if (copy == nullptr || copy->d_tag != kCopyTag) continue;
    map->l_ld = reinterpret_cast<Dynamic*>(copy->d_un.d_ptr);
    std::free(copy);
    if (rebind_runtime(*map, first)) continue;
    refuse_file(*map, "holds a static CUDA runtime whose code cannot be patched", kRelink);
    _exit(2);
  }
  has_copies = false;
}

/// Every version of NVIDIA's runtime has this text, which neither warpfuzz's runtime nor NVRTC has. It is
/// sought in memory, since the file may have been moved, or have no sections.
bool holds_nvidia_runtime(const link_map& map) {
  constexpr std::string_view kText = "/cudart.shm.";
  Dl_info loaded;
  if (dladdr(map.l_ld, &loaded) == 0) return false;
  const char* const start = static_cast<const char*>(loaded.dli_fbase);
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(start);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(start + header.e_phoff), header.e_phnum);
  return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
           memmem(reinterpret_cast<const void*>(map.l_addr + segment.p_vaddr), segment.p_filesz, kText.data(),
                  kText.size()) != nullptr;
  });
}

bool starts_a_runtime(std::string_view symbol) {
  return symbol.starts_with("cuGetProcAddress") || symbol == "cuGetExportTable";
}

void refuse_unbound_runtime(const link_map& map) {
  const bool is_other_version = std::string_view(file_name_of(map)).starts_with("libcudart") ||
                                StaticRuntime(ElfFile(path_of(map))).exists();
  if (is_other_version) {
    refuse_file(map, "holds a CUDA runtime that is neither version 12 nor 13",
                "Rebuild it with one of those");
  } else {
    refuse_file(map, "is stripped, so warpfuzz cannot find the functions of its static CUDA runtime",
                kRelink);
  }
  // These are the program's own, so that its output is kept and the run sees it end in good order.
  reinterpret_cast<int (*)(FILE*)>(c_library_function("fflush"))(nullptr);
  reinterpret_cast<void (*)(int)>(c_library_function("_exit"))(2);
}

}  // namespace
}  // namespace warpfuzz::run

using namespace warpfuzz::run;

extern "C" unsigned la_objopen(link_map* map, Lmid_t /*space*/, uintptr_t* cookie) {
  watch_nvrtc(*map);
  if (prepare_to_rebind(*map)) *cookie |= kReboundBit;
  // The loader then tells of each function that `dlsym` finds in the driver.
  return std::strcmp(file_name_of(*map), "libcuda.so.1") == 0 ? LA_FLG_BINDTO : 0;
}

extern "C" void la_activity(uintptr_t* cookie, unsigned stage) {
  if (stage == LA_ACT_CONSISTENT && has_copies) rebind_runtimes(map_of(*cookie));
}

extern "C" uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* caller,
                                  uintptr_t* /*owner*/, unsigned* flags, const char* name) {
  const link_map& map = map_of(*caller);
  if ((*flags & LA_SYMB_DLSYM) != 0 && starts_a_runtime(name) && (*caller & kReboundBit) == 0 &&
      !warpfuzz::is_closed_library(map.l_name) && holds_nvidia_runtime(map))
    refuse_unbound_runtime(map);
  return symbol->st_value;
}
