#include "device/modules/registry.hpp"

namespace warpfuzz::device {

FatBinary& Registry::add_binary(const void* wrapper) {
  const std::lock_guard lock(mutex_);
  return binaries_.emplace_back(FatBinary{.wrapper = wrapper});
}

void Registry::add_kernel(const void* host_stub, RegisteredSymbol symbol) {
  add(kernels_, host_stub, symbol);
  symbol.binary->kernels.push_back(symbol.name);
}

void Registry::add_variable(const void* host_shadow, RegisteredSymbol symbol) {
  add(variables_, host_shadow, symbol);
}

std::optional<RegisteredSymbol> Registry::kernel(const void* host_stub) const {
  return find(kernels_, host_stub);
}

std::optional<RegisteredSymbol> Registry::variable(const void* host_shadow) const {
  return find(variables_, host_shadow);
}

std::vector<FatBinary*> Registry::binaries() {
  const std::lock_guard lock(mutex_);
  std::vector<FatBinary*> loaded;
  for (FatBinary& binary : binaries_) {
    if (!binary.unloaded) loaded.push_back(&binary);
  }
  return loaded;
}

std::vector<FatBinary*> Registry::binaries_used_by_host() {
  std::vector<FatBinary*> used = binaries();
  std::erase_if(used, [](const FatBinary* binary) { return !binary->used_by_host; });
  return used;
}

/// Several files may register one template's stub, and a new library may land where an unloaded one was.
void Registry::add(Symbols& symbols, const void* address, RegisteredSymbol symbol) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = symbols.try_emplace(address, symbol);
  if (!added && entry->second.binary->unloaded) entry->second = symbol;
}

std::optional<RegisteredSymbol> Registry::find(const Symbols& symbols, const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto found = symbols.find(address);
  return found == symbols.end() ? std::nullopt : std::optional(found->second);
}

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace warpfuzz::device
