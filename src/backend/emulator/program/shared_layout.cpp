#include "backend/emulator/program/shared_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kMaxSharedBytes = 1 << 20;
constexpr uint32_t kWidestSharedAccess = 16;
/// They come first in a block's memory.
constexpr uint32_t kReservedSharedBytes = 1024;
/// No swizzle or alignment has a longer period.
constexpr uint32_t kGapBytes = 1024;
/// So many fit beside the most memory that a block may have.
constexpr uint32_t kMostGaps = 24;

/// "kernel(int*)::tile" is just "tile". nvcc numbers the pieces into which it splits a structure.
std::string plain_name(std::string_view symbol) {
  std::string name = demangle(std::string(symbol.substr(0, symbol.find("_$_"))));
  const size_t scope_end = name.rfind(")::");
  return scope_end == std::string::npos ? name : name.substr(scope_end + 3);
}

bool needs_compact_addresses(const ptx::Function& function) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"wgmma.", "mapa.", "getctarank.", ".multicast", ".bulk.tensor"});
  return std::ranges::any_of(
      kWords, [&](std::string_view word) { return function.body_text.find(word) != std::string_view::npos; });
}

}  // namespace

SharedLayout::SharedLayout(Kernel& kernel, const ptx::Module& unit, const ptx::Function& entry)
    : kernel_(kernel) {
  constexpr int kHopper = 90;
  const bool calls = entry.body_text.find("call") != std::string_view::npos;
  kernel.has_compact_shared = kernel.is_asynchronous =
      unit.architecture >= kHopper && std::ranges::any_of(unit.functions, [&](const ptx::Function& function) {
        return (&function == &entry || (calls && !function.is_kernel)) && needs_compact_addresses(function);
      });
  if (!kernel.has_compact_shared)
    kernel.shared_variables[Kernel::kDynamicShared].address = sparse_variable_address(Kernel::kDynamicShared);
}

/// The dynamic memory follows the variables that are known when it is first named. Later ones go to the top.
uint32_t SharedLayout::compact_address(uint32_t packed_offset, const ptx::Variable& variable) {
  if (kernel_.shared_variables[Kernel::kDynamicShared].address != 0)
    return top_ = (top_ - variable.size - kWidestSharedAccess) / variable.alignment * variable.alignment;
  const uint32_t address = kReservedSharedBytes + gaps_ * kGapBytes + packed_offset;
  gaps_ = std::min(gaps_ + 1, kMostGaps);
  return address;
}

uint32_t SharedLayout::address_of(const void* owner, const ptx::Variable& variable) {
  std::vector<SharedVariable>& variables = kernel_.shared_variables;
  if (variable.size == 0) {
    uint32_t& dynamic = variables[Kernel::kDynamicShared].address;
    if (dynamic == 0)
      dynamic = compact_address(
          round_up(kernel_.info.static_shared_bytes, std::max(variable.alignment, kWidestSharedAccess)),
          variable);
    return dynamic;
  }
  const auto [entry, added] = indices_.try_emplace({owner, variable.name}, variables.size());
  if (!added) return variables[entry->second].address;
  const uint64_t offset = round_up(kernel_.info.static_shared_bytes, variable.alignment);
  if (entry->second >= kMaxSharedVariables || offset + variable.size > kMaxSharedBytes) {
    throw Refusal(fmt::format("{} has more than {} shared variables or {} bytes of them", kernel_.info.name,
                              kMaxSharedVariables - 1, kMaxSharedBytes));
  }
  const uint32_t address = kernel_.has_compact_shared
                               ? compact_address(offset, variable)
                               : sparse_variable_address(entry->second) + offset % kWidestSharedAccess;
  variables.push_back(
      {.name = plain_name(variable.name), .size = static_cast<uint32_t>(variable.size), .address = address});
  kernel_.info.static_shared_bytes = offset + variable.size;
  return address;
}

uint32_t SharedLayout::reserved_address() {
  const auto [entry, added] = indices_.try_emplace({}, kernel_.shared_variables.size());
  const uint32_t address = kernel_.has_compact_shared ? 0 : sparse_variable_address(entry->second);
  if (added) kernel_.shared_variables.push_back({"reserved by CUDA", kReservedSharedBytes, true, address});
  return address;
}

}  // namespace warpfuzz::emulator
