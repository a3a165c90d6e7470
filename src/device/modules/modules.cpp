#include "device/modules/modules.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"

namespace warpfuzz::runtime {

ModuleId Modules::load(const FatBinary& binary) {
  if (const auto found = modules_.find(&binary); found != modules_.end()) return found->second;
  require(!binary.unloaded, cudaErrorCudartUnloading);
  const ModuleId module = device_.backend().load_module(binary.wrapper);
  for (const ManagedVariable& variable : binary.managed_variables) {
    HostBlock& home = device_.memory().allocate_variable(module, variable.name, variable.size);
    device_.backend().bind_variable(module, variable.name, home.base());
    *variable.host_pointer = pointer_to(home.base());
    device_.managed().attach(home, {});
  }
  return modules_[&binary] = module;
}

Kernel* Modules::kernel(const void* host_stub) {
  const auto found = kernels_.find(host_stub);
  if (found != kernels_.end() && !found->second.binary->unloaded) return &found->second.kernel;
  const std::optional<RegisteredSymbol> symbol = registry().kernel(host_stub);
  if (!symbol) return nullptr;
  if (found != kernels_.end() && found->second.binary == symbol->binary) return &found->second.kernel;
  require(!symbol->binary->unloaded, cudaErrorCudartUnloading);
  Backend& backend = device_.backend();
  const std::optional<KernelId> id = backend.find_kernel(load(*symbol->binary), symbol->name);
  if (!id) throw Refusal(fmt::format("the program's PTX has no kernel {}", demangle(symbol->name)));
  return &(kernels_[host_stub] = {symbol->binary, {.id = *id, .info = &backend.kernel_info(*id)}}).kernel;
}

const Allocation& Modules::variable(const void* symbol) {
  Backend& backend = device_.backend();
  if (const HostBlock* block = device_.memory().host_block(address_of(symbol))) {
    require(block->kind() == MemoryKind::Managed && block->base() == address_of(symbol),
            cudaErrorInvalidSymbol);
    return *backend.find(block->base());
  }
  const std::optional<RegisteredSymbol> registered = registry().variable(symbol);
  require(registered.has_value(), cudaErrorInvalidSymbol);
  require(!registered->binary->unloaded, cudaErrorCudartUnloading);
  const std::optional<DeviceAddress> address =
      backend.find_variable(load(*registered->binary), registered->name);
  require(address.has_value(), cudaErrorInvalidSymbol);
  return *backend.find(*address);
}

void Modules::reset() {
  kernels_.clear();
  for (const auto& [binary, module] : modules_) device_.backend().reset_module(module);
}

}  // namespace warpfuzz::runtime
