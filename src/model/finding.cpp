#include "model/finding.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "model/library_headers.hpp"

namespace warpfuzz {
namespace {

constexpr std::array<std::string_view, kFindingKindCount> kKindNames = {
    "wrong-result",  "out-of-bounds",  "use-after-free",
    "misaligned",    "index-overflow", "uninitialized-read",
    "data-race",     "stream-race",    "managed-access",
    "sync-misuse",   "hang",           "invalid-launch",
    "device-assert", "crash",          "illegal-address",
    "leak"};

}  // namespace

std::string_view name_of(FindingKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::optional<FindingKind> finding_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<FindingKind>(found - kKindNames.begin());
}

const SourceFrame* blamed_frame(const Site& site) {
  for (const SourceFrame& frame : site.stack) {
    if (frame.line != 0 && !is_library_header(frame.file)) return &frame;
  }
  return site.stack.empty() ? nullptr : &site.stack.front();
}

namespace {

/// nvcc puts static device functions in a namespace that is named after their translation unit.
std::string without_unit_namespaces(std::string name) {
  constexpr std::string_view kPrefix = "_INTERNAL_";
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (size_t at = name.find(kPrefix); at != std::string::npos; at = name.find(kPrefix, at)) {
    const size_t end = std::min(name.find_first_not_of(kLetters, at), name.size());
    if ((at == 0 || kLetters.find(name[at - 1]) == std::string_view::npos) &&
        name.compare(end, 2, "::") == 0) {
      name.erase(at, end + 2 - at);
    } else {
      at = end;
    }
  }
  return name;
}

/// In relocatable code, nvcc starts the symbol of a static kernel or variable with a name of its translation
/// unit. That name follows its length, with an underscore on either side.
std::string without_unit_prefix(const std::string& symbol) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!symbol.starts_with(kPrefix)) return symbol;
  const char* end = symbol.data() + symbol.size();
  uint16_t length = 0;
  const auto [unit, error] = std::from_chars(symbol.data() + kPrefix.size(), end, length);
  const bool is_whole = error == std::errc() && end - unit > length + 2 && unit[length + 1] == '_';
  return is_whole ? std::string(unit + length + 2, end) : symbol;
}

}  // namespace

std::string demangle(const std::string& symbol) {
  std::string own = without_unit_prefix(symbol);
  if (!own.starts_with("_Z")) return own;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(own.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? without_unit_namespaces(plain.get()) : own;
}

}  // namespace warpfuzz
