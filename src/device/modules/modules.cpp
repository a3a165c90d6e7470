#include "device/modules/modules.hpp"

#include <fmt/core.h>

#include "ptx/fat_binary.hpp"
#include "support/errors.hpp"

namespace warpfuzz::device {

ModuleId Modules::load(const FatBinary& binary, int device) {
  auto& modules = devices_[device].modules;
  if (const auto found = modules.find(&binary); found != modules.end()) return found->second;
  require(!binary.unloaded, Error::CudartUnloading);
  const ModuleId module = platform_.backend().load_module(binary.wrapper, device);
  if (const Options& options = platform_.options(); options.on_code) {
    const bool takes_ptx = !options.gpu || !options.gpu->settings.machine_code;
    for (const CodeChoice& choice :
         ptx::code_choices(binary.wrapper, platform_.model().architecture(), takes_ptx))
      options.on_code(choice);
  }
  const bool is_first = !with_managed_homes_.contains(&binary);
  for (const ManagedVariable& variable : binary.managed_variables) {
    if (is_first) {
      HostBlock& home = platform_.memory().allocate_variable(module, variable.name, variable.size);
      *variable.host_pointer = pointer_to(home.base());
      platform_.checkers().managed().attach(home, {});
    }
    platform_.backend().bind_variable(module, variable.name, address_of(*variable.host_pointer), is_first);
  }
  with_managed_homes_.insert(&binary);
  return modules[&binary] = module;
}

Kernel* Modules::kernel(const void* host_stub, int device) {
  auto& kernels = devices_[device].kernels;
  const auto found = kernels.find(host_stub);
  if (found != kernels.end() && !found->second.binary->unloaded) return &found->second.kernel;
  const std::optional<RegisteredSymbol> symbol = registry().kernel(host_stub);
  if (!symbol || (symbol->binary->is_library && symbol->binary->unloaded)) return nullptr;
  if (found != kernels.end() && found->second.binary == symbol->binary) return &found->second.kernel;
  require(!symbol->binary->unloaded, Error::CudartUnloading);
  Backend& backend = platform_.backend();
  const std::optional<KernelId> id = backend.find_kernel(load(*symbol->binary, device), symbol->name);
  if (!id) throw Refusal(fmt::format("the program's PTX has no kernel {}", demangle(symbol->name)));
  return &(kernels[host_stub] = {symbol->binary, {.id = *id, .info = &backend.kernel_info(*id)}}).kernel;
}

const Allocation& Modules::variable(const void* symbol, int device) {
  Backend& backend = platform_.backend();
  if (const HostBlock* block = platform_.memory().host_block(address_of(symbol))) {
    require(block->kind() == MemoryKind::Managed && block->base() == address_of(symbol),
            Error::InvalidSymbol);
    return *backend.find(block->base());
  }
  const std::optional<RegisteredSymbol> registered = registry().variable(symbol);
  require(registered.has_value(), Error::InvalidSymbol);
  require(!registered->binary->unloaded, Error::CudartUnloading);
  const std::optional<DeviceAddress> address =
      backend.find_variable(load(*registered->binary, device), registered->name);
  require(address.has_value(), Error::InvalidSymbol);
  return *backend.find(*address);
}

void Modules::reset(const FatBinary& binary) {
  for (OfDevice& device : devices_) {
    std::erase_if(device.kernels, [&](const auto& entry) { return entry.second.binary == &binary; });
    if (const auto found = device.modules.find(&binary); found != device.modules.end())
      platform_.backend().reset_module(found->second);
  }
}

void Modules::reset(int device) {
  devices_[device].kernels.clear();
  for (const auto& [binary, module] : devices_[device].modules) platform_.backend().reset_module(module);
}

}  // namespace warpfuzz::device
