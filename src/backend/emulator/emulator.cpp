#include "backend/emulator/emulator.hpp"

#include <fmt/core.h>

#include <cassert>
#include <deque>
#include <map>
#include <typeinfo>

#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/memory/sub_allocations.hpp"
#include "ptx/fat_binary.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

class Emulator final : public Backend {
 public:
  explicit Emulator(BackendOptions options) : machine_(std::move(options)) {}

  void begin_case(const CaseSettings& settings) override {
    machine_.settings = settings;
    machine_.launches_in_case = 0;
    machine_.clock = 0;
    machine_.reporter.begin_case();
    machine_.memory.forget_freed();
  }

  DeviceAddress allocate(uint64_t size, AllocationOrigin origin) override {
    return machine_.memory.allocate(size, std::move(origin)).allocation.base;
  }
  void map_host(DeviceAddress base, std::byte* backing, uint64_t size, AllocationOrigin origin) override {
    machine_.memory.map_host(base, backing, size, std::move(origin));
  }
  void release(DeviceAddress base, std::vector<uintptr_t> host_addresses) override {
    machine_.memory.release(base, std::move(host_addresses));
  }
  Allocation* find(DeviceAddress address) override {
    GlobalMemory::Entry* entry = machine_.memory.find(address);
    return entry == nullptr ? nullptr : &entry->allocation;
  }
  bool is_device_address(DeviceAddress address) const override { return window_of(address) >= kSharedWindow; }
  uint64_t touched_bytes() const override { return machine_.memory.meter().used(); }

  void write(DeviceAddress to, std::span<const std::byte> from) override {
    if (!from.empty()) object(to, from.size()).write(in_pool(to), from);
  }
  void read(std::span<std::byte> to, DeviceAddress from) override {
    if (!to.empty()) object(from, to.size()).read(in_pool(from), to);
  }
  void copy(DeviceAddress to, DeviceAddress from, uint64_t size) override {
    if (size != 0) object(to, size).copy_from(object(from, size), in_pool(to), in_pool(from), size);
  }
  void fill(DeviceAddress to, std::byte value, uint64_t size) override {
    if (size != 0) object(to, size).fill(in_pool(to), value, size);
  }
  std::optional<uint64_t> first_unset(DeviceAddress from, uint64_t size) override {
    return size == 0 ? std::nullopt : object(from, size).first_unset(in_pool(from), size);
  }

  ModuleId load_module(const void* wrapper) override {
    modules_.emplace_back(ptx::extract_registered_ptx(wrapper, machine_.options.model.architecture()),
                          machine_.memory);
    return static_cast<ModuleId>(modules_.size() - 1);
  }
  void bind_variable(ModuleId id, std::string_view name, DeviceAddress address) override {
    if (LinkedModule::Symbol* symbol = variable(id, name)) module(id).bind(*symbol, address);
  }
  void reset_module(ModuleId id) override { module(id).reset_variables(); }
  std::optional<DeviceAddress> find_variable(ModuleId id, std::string_view name) override {
    LinkedModule::Symbol* symbol = variable(id, name);
    return symbol == nullptr ? std::nullopt : std::optional(module(id).address_of(*symbol));
  }

  std::optional<KernelId> find_kernel(ModuleId id, std::string_view name) override {
    LinkedModule::Symbol* symbol = module(id).find(nullptr, name);
    if (symbol == nullptr || symbol->function == nullptr || !symbol->function->is_kernel) return std::nullopt;
    if (!kernel_ids_.contains(symbol)) {
      auto built = std::make_unique<Kernel>();
      build_kernel(*built, module(id), *symbol, machine_.options.checks);
      kernel_ids_[symbol] = static_cast<KernelId>(kernels_.size());
      kernels_.push_back(std::move(built));
    }
    return kernel_ids_[symbol];
  }
  const KernelInfo& kernel_info(KernelId id) override { return kernel(id).info; }
  std::vector<SourceFrame> access_stack(KernelId id, uint32_t site) override {
    return source_stack(kernel(id).memory_sites.at(site));
  }

  void set_device_heap_bytes(uint64_t size) override { machine_.memory.set_heap_bytes(size); }
  LaunchResult launch(const LaunchRequest& request) override {
    assert(request.parameters.size() >= kernel(request.kernel).info.parameter_bytes);
    assert(request.shape.grid.volume() != 0 &&
           request.shape.block.volume() - 1 < uint64_t{kWarpSize} * kWarpSize);
    ++machine_.launches_in_case;
    machine_.memory.review_registered_memory();
    return run_launch(machine_, kernel(request.kernel), request);
  }

  SubAllocations sub_allocations() { return SubAllocations(machine_.memory); }

 private:
  DeviceAddress in_pool(DeviceAddress address) { return sub_allocations().in_pool(address); }
  LinkedModule& module(ModuleId id) { return modules_.at(static_cast<size_t>(id)); }
  Kernel& kernel(KernelId id) { return *kernels_.at(static_cast<size_t>(id)); }

  LinkedModule::Symbol* variable(ModuleId id, std::string_view name) {
    LinkedModule::Symbol* symbol = module(id).find(nullptr, name);
    return symbol != nullptr && symbol->variable != nullptr ? symbol : nullptr;
  }

  MemoryObject& object(DeviceAddress address, uint64_t size) {
    MemoryObject* found = machine_.memory.object_holding(in_pool(address), size);
    if (found == nullptr)
      throw Refusal(fmt::format("{} bytes at {:#x} lie in no live allocation", size, address));
    return *found;
  }

  Machine machine_;
  std::deque<LinkedModule> modules_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::map<const LinkedModule::Symbol*, KernelId> kernel_ids_;
};

}  // namespace

std::unique_ptr<Backend> make_emulator(BackendOptions options) {
  return std::make_unique<Emulator>(std::move(options));
}

std::optional<SubAllocations> sub_allocations_of(Backend& backend) {
  if (typeid(backend) != typeid(Emulator)) return std::nullopt;
  return static_cast<Emulator&>(backend).sub_allocations();
}

}  // namespace warpfuzz::emulator
