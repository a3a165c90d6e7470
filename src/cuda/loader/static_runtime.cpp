#include "cuda/loader/static_runtime.hpp"

#include <algorithm>
#include <cstring>

#include "cuda/loader/detour.hpp"

namespace warpfuzz::run {
namespace {

using Symbol = ElfFile::Symbol;

/// The runtime's own functions have this and a hash for a name. Those of warpfuzz's runtime, which a property
/// binary holds, do not.
constexpr std::string_view kInternalPrefix = "libcudart_static_";

bool is_defined_function(const Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

/// The wrappers in cuda_runtime.h have mangled names, so they do not match.
bool looks_like_api(const char* name) {
  if (name[0] == '_' && name[1] == '_') name += 2;
  return std::strncmp(name, "cuda", 4) == 0 && name[4] >= 'A' && name[4] <= 'Z';
}

/// Returns the address that the function was linked for, or zero.
uintptr_t find_function(const ElfFile::SymbolTable& table, const char* name) {
  for (const Symbol& symbol : table.symbols) {
    if (is_defined_function(symbol) && std::strcmp(table.name_of(symbol), name) == 0) return symbol.st_value;
  }
  return 0;
}

/// The runtime loads the driver, so most files are ruled out before their many symbols are read.
bool may_load_libraries(const ElfFile& file) {
  constexpr char kFunction[] = "dlopen";
  const std::string_view names = file.dynamic_symbols().names;
  return !names.empty() && memmem(names.data(), names.size(), kFunction, sizeof kFunction) != nullptr;
}

}  // namespace

StaticRuntime::StaticRuntime(const ElfFile& file) : table_(file.all_symbols()) {
  if (table_.symbols.empty() || !may_load_libraries(file)) return;
  // CUDA 12 alone has the second version of `cudaGetDeviceProperties`, and 13 dropped the `cudaThread` calls.
  bool is_12 = false;
  bool is_before_13 = false;
  for (const Symbol& symbol : table_.symbols) {
    if (!is_defined_function(symbol)) continue;
    const char* name = table_.name_of(symbol);
    if (std::strncmp(name, kInternalPrefix.data(), kInternalPrefix.size()) == 0)
      end_ = std::max(end_, symbol.st_value + symbol.st_size);
    if (!looks_like_api(name)) continue;
    if (std::strcmp(name, "__cudaRegisterFatBinary") == 0) begin_ = symbol.st_value;
    is_12 |= std::strcmp(name, "cudaGetDeviceProperties_v2") == 0;
    is_before_13 |= std::strcmp(name, "cudaThreadSynchronize") == 0;
  }
  if (begin_ == 0) end_ = 0;
  if (exists() && (is_12 || !is_before_13)) stand_in_ = is_12 ? "libcudart.so.12" : "libcudart.so.13";
}

/// A function that is shorter than a jump, as `__cudaLaunchKernel` is, has padding after it.
bool StaticRuntime::has_room(const Symbol& function, size_t bytes) const {
  return function.st_size >= bytes || std::ranges::none_of(table_.symbols, [&](const Symbol& other) {
           return is_defined_function(other) && other.st_value > function.st_value &&
                  other.st_value < function.st_value + bytes;
         });
}

bool StaticRuntime::rebind(uintptr_t base, const ElfFile& stand_in, uintptr_t stand_in_base) const {
  const ElfFile::SymbolTable offered = stand_in.dynamic_symbols();
  const uintptr_t refusal = find_function(offered, "cudaRefuseByName");
  bool is_whole = refusal != 0;
  const auto write = [&](const Symbol& function, const auto& code) {
    is_whole = is_whole && has_room(function, sizeof code);
    if (is_whole) std::memcpy(reinterpret_cast<void*>(base + function.st_value), &code, sizeof code);
  };
  const auto is_api = [&](const Symbol& symbol) {
    return is_defined_function(symbol) && looks_like_api(table_.name_of(symbol));
  };
  uintptr_t first = begin_;
  uintptr_t last = end_;
  for (const Symbol& symbol : table_.symbols) {
    const bool lies_outside = symbol.st_value < begin_ || symbol.st_value >= end_;
    if (!lies_outside || !is_api(symbol) || find_function(offered, table_.name_of(symbol)) == 0) continue;
    first = std::min(first, symbol.st_value);
    last = std::max(last, symbol.st_value + sizeof(Jump));
  }
  const auto write_all = [&] {
    for (const Symbol& symbol : table_.symbols) {
      // The user's own functions may have such names too, but they lie elsewhere.
      if (symbol.st_value < first || symbol.st_value >= last || !is_api(symbol)) continue;
      if (const uintptr_t twin = find_function(offered, table_.name_of(symbol))) {
        write(symbol, Jump(stand_in_base + twin));
      } else if (symbol.st_value >= begin_ && symbol.st_value < end_) {
        write(symbol, JumpWithArgument(stand_in_base + refusal, strdup(table_.name_of(symbol))));
      }
    }
  };
  return edit_code(reinterpret_cast<char*>(base + first), last - first, write_all) && is_whole;
}

}  // namespace warpfuzz::run
