#include "backend/emulator/emulator.hpp"

#include <fmt/core.h>

#include <cassert>
#include <cstring>
#include <deque>
#include <map>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/repeats.hpp"
#include "backend/emulator/execution/running_launch.hpp"
#include "backend/emulator/memory/sub_allocations.hpp"
#include "backend/emulator/program/mutants.hpp"
#include "backend/emulator/program/reached_lines.hpp"
#include "backend/emulator/program/register_counts.hpp"
#include "backend/transcript/transcriber.hpp"
#include "model/probe.hpp"
#include "ptx/fat_binary.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

/// Time on the emulator is a repeatable count of the work that has been done.
constexpr uint64_t kNanosecondsPerOperation = 2000;
constexpr uint64_t kNanosecondsPerWarpInstruction = 10;

constexpr uint64_t kBlocksInAHugeCase = 16;
constexpr uint32_t kProbedAllocations = 16;

class Emulator final : public Backend {
 public:
  explicit Emulator(BackendOptions options)
      : machine_(std::move(options)),
        capabilities_{.model = machine_.options.model,
                      .devices = machine_.options.devices,
                      .capacity = machine_.options.model.global_bytes,
                      .sees_accesses = true,
                      .has_textures = true},
        sub_allocations_(machine_.memory),
        repeats_(machine_),
        transcriber_(machine_.options.transcriber) {
    if (transcriber_ != nullptr) transcriber_->attach(*this);
  }

  const Capabilities& capabilities() const override { return capabilities_; }

  void begin_case(const CaseSettings& settings) override {
    cancel_suspended();
    machine_.settings = settings;
    machine_.launches_in_case = allocations_in_case_ = 0;
    machine_.is_in_huge_case = machine_.has_left_out_blocks = false;
    repeats_.forget();
    machine_.clock = 0;
    machine_.has_printed = {};
    hooks::on_case_begun(machine_);
    machine_.memory.forget_freed();
  }

  void make_case_huge() override {
    machine_.is_in_huge_case = true;
    if (machine_.settings.sample_blocks == 0) machine_.settings.sample_blocks = kBlocksInAHugeCase;
    repeats_.forget();
  }

  DeviceTime end_case() override {
    hooks::on_case_ended(machine_);
    for (auto& [id, mutants] : mutants_) mutants.report(machine_.options);
    return {};
  }

  OperationResult submit(Ticket ticket, const Request& request, std::span<const Ticket> after) override {
    if (transcriber_ == nullptr) return carry_out(ticket, request);
    transcriber_->start(ticket, request, after);
    OperationResult result = carry_out(ticket, request);
    transcriber_->finish(result);
    return result;
  }
  void wait(std::span<const Ticket> tickets) override {
    if (transcriber_ != nullptr) transcriber_->wait(tickets);
  }
  std::optional<OperationResult> resume(Ticket kernel, Resume when) override {
    repeats_.forget();
    auto launch = suspended_.extract(kernel.tick);
    std::optional<OperationResult> result = launch.mapped()->value().resume(when);
    if (result && transcriber_ != nullptr) transcriber_->finish(*result);
    if (result) nanoseconds_ += result->warp_instructions * kNanosecondsPerWarpInstruction;
    if (!result || result->status == LaunchStatus::Suspended) suspended_.insert(std::move(launch));
    return result;
  }
  OperationResult report_deadlock(std::span<const Ticket> kernels, const Finding& context) override {
    std::vector<const Launch*> others;
    for (const Ticket other : kernels.subspan(1))
      others.push_back(&suspended_.at(other.tick)->value().launch());
    return suspended_.extract(kernels.front().tick).mapped()->value().report_deadlock(others, context);
  }
  void cancel_suspended() override { suspended_.clear(); }
  double seconds_between(const Timestamp& start, const Timestamp& end) override {
    ++timings_;
    return (static_cast<double>(end.nanoseconds) - static_cast<double>(start.nanoseconds)) / 1e9;
  }

  DeviceAddress allocate(uint64_t size, AllocationOrigin origin) override {
    // An allocation is known by its place among the first few of its case.
    if (Probe* probe = machine_.probe())
      probe->size(std::min(++allocations_in_case_, kProbedAllocations), size);
    const Allocation& allocation = machine_.memory.allocate(size, std::move(origin)).allocation;
    if (transcriber_ != nullptr) transcriber_->allocate(allocation);
    return allocation.base;
  }
  void map_host(DeviceAddress base, std::byte* backing, uint64_t size, AllocationOrigin origin) override {
    if (transcriber_ != nullptr) transcriber_->map_host(base, backing, size, origin.kind);
    machine_.memory.map_host(base, backing, size, std::move(origin));
  }
  DeviceAddress reserve(uint64_t size, uint64_t /*alignment*/, AllocationOrigin origin) override {
    return allocate(size, std::move(origin));
  }
  void map(const Mapping& mapping, DeviceAddress contents) override {
    perform(CopyRequest{{mapping.base}, {contents}, {mapping.size}});
  }
  void unmap(const Mapping& mapping, DeviceAddress contents) override {
    if (contents != 0) perform(CopyRequest{{contents}, {mapping.base}, {mapping.size}});
    sub_allocations_.forget(mapping.base, mapping.size);
  }
  void protect(const Mapping& /*mapping*/) override { repeats_.forget(); }
  void release(DeviceAddress base, std::vector<uintptr_t> host_addresses) override {
    if (transcriber_ != nullptr) transcriber_->release(base);
    machine_.memory.release(base, host_addresses);
  }
  void discard(DeviceAddress base, const std::vector<uintptr_t>& host_addresses) override {
    if (transcriber_ != nullptr) transcriber_->release(base);
    machine_.memory.discard(base, host_addresses);
  }
  void restore(DeviceAddress base) override {
    machine_.memory.restore(base);
    if (transcriber_ != nullptr) transcriber_->allocate(*find(base));
  }
  Allocation* find(DeviceAddress address) override {
    GlobalMemory::Entry* entry = machine_.memory.find(address);
    return entry == nullptr ? nullptr : &entry->allocation;
  }
  bool is_device_address(DeviceAddress address) const override { return window_of(address) >= kSharedWindow; }
  uint64_t touched_bytes() const override { return machine_.memory.meter().used(); }
  SubAllocationTable* sub_allocations() override { return &sub_allocations_; }

  void write(DeviceAddress to, std::span<const std::byte> from) override {
    if (!from.empty()) object(to, from.size()).write(in_pool(to), from);
  }
  void read(std::span<std::byte> to, DeviceAddress from) override {
    if (!to.empty()) object(from, to.size()).read(in_pool(from), to);
  }
  void write_repeating(DeviceAddress to, uint64_t size, std::span<const std::byte> period) override {
    if (transcriber_ != nullptr) transcriber_->write_repeating(to, size, period);
    repeat(to, size, period);
  }
  std::vector<AddressRange> set_ranges(DeviceAddress from, uint64_t size) override {
    std::vector<AddressRange> ranges = object(from, size).set_ranges(in_pool(from), size);
    for (AddressRange& range : ranges)
      range = {range.begin - in_pool(from) + from, range.end - in_pool(from) + from};
    return ranges;
  }
  std::optional<uint64_t> first_unset(DeviceAddress from, uint64_t size) override {
    return size == 0 ? std::nullopt : object(from, size).first_unset(in_pool(from), size);
  }

  DeviceAddress source_of_unset(DeviceAddress byte) override {
    const Page* page = object(byte, 1).existing_page(in_pool(byte));
    const bool was_brought = page != nullptr && page->brought.any(byte % kPageBytes, 1);
    return was_brought && page->brought_from != 0 ? page->brought_from : byte;
  }

  std::optional<LastStore> last_store(std::span<const std::byte> element) override {
    return hooks::last_store(machine_, element);
  }
  std::optional<uint64_t> hash_state() override {
    return machine_.memory.hash_contents() + scramble(machine_.clock) + timings_;
  }

  ModuleId load_module(const void* wrapper, int device) override {
    modules_.emplace_back(ptx::extract_registered_ptx(wrapper, machine_.options.model.architecture()),
                          machine_.memory, device);
    registers_.emplace_back(wrapper, machine_.options.model.architecture());
    const auto id = static_cast<ModuleId>(modules_.size() - 1);
    if (transcriber_ != nullptr) transcriber_->add_module(id, modules_.back().units());
    return id;
  }
  void bind_variable(ModuleId id, std::string_view name, DeviceAddress address, bool is_first) override {
    if (LinkedModule::Symbol* symbol = variable(id, name)) module(id).bind(*symbol, address, is_first);
    if (transcriber_ != nullptr) transcriber_->transcript().modules.at(id).obstacle = "__managed__ variables";
  }
  void reset_module(ModuleId id) override { module(id).reset_variables(); }
  std::optional<DeviceAddress> find_variable(ModuleId id, std::string_view name) override {
    LinkedModule::Symbol* symbol = variable(id, name);
    if (symbol == nullptr) return std::nullopt;
    const DeviceAddress address = module(id).address_of(*symbol);
    if (transcriber_ != nullptr) transcriber_->name_variable(address, id, name);
    return address;
  }

  std::optional<KernelId> find_kernel(ModuleId id, std::string_view name) override {
    LinkedModule::Symbol* symbol = module(id).find(nullptr, name);
    if (symbol == nullptr || symbol->function == nullptr || !symbol->function->is_kernel) return std::nullopt;
    if (!kernel_ids_.contains(symbol)) {
      auto built = std::make_unique<Kernel>();
      build_kernel(*built, module(id), *symbol, machine_.options.checks);
      built->info.registers = registers_.at(static_cast<size_t>(id)).built_count(name);
      modules_of_kernels_.push_back(id);
      kernel_ids_[symbol] = static_cast<KernelId>(kernels_.size());
      for (const Function& function : built->functions) {
        if (transcriber_ != nullptr)
          transcriber_->add_function(kernel_ids_[symbol], id, built->info, *function.syntax);
      }
      kernels_.push_back(std::move(built));
    }
    return kernel_ids_[symbol];
  }
  const KernelInfo& kernel_info(KernelId id) override { return kernel(id).info; }
  void count_registers(KernelId id, uint64_t threads) override {
    registers_.at(static_cast<size_t>(module_of(id))).find_count(kernel(id), threads);
  }
  std::vector<SourceFrame> access_stack(KernelId id, uint32_t site) override {
    return source_stack(running_kernel(id).memory_sites.at(site));
  }

  void encode_tensor_map(const TensorMap& map, void* encoded) override {
    if (transcriber_ != nullptr) transcriber_->encode(map);
    Backend::encode_tensor_map(map, encoded);
  }

  bool set_limit(int device, Limit limit, uint64_t value) override {
    if (transcriber_ != nullptr) transcriber_->transcript().limits[limit] = value;
    repeats_.forget();
    GlobalMemory::Heap& heap = machine_.memory.heap(device);
    if (limit == Limit::StackSize) machine_.stack_limits.at(device) = value;
    if (limit == Limit::PrintfFifoSize) return !machine_.has_printed.at(device);
    if (limit != Limit::MallocHeapSize || value == heap.bytes) return true;
    if (!heap.was_used) heap.bytes = value;
    return !heap.was_used;
  }
  void reset_limits(int device) override {
    if (transcriber_ != nullptr) transcriber_->reset();
    GlobalMemory::Heap& heap = machine_.memory.heap(device);
    heap = {.used = heap.used};
    repeats_.forget();
    machine_.has_printed.at(device) = false;
    machine_.stack_limits.at(device) = kDefaultStackBytes;
  }

 private:
  /// A launch is too large for `malloc` to be quick, so its room is kept for the next.
  using LaunchSlot = std::unique_ptr<std::optional<RunningLaunch>>;

  OperationResult carry_out(Ticket ticket, const Request& request) {
    if (std::holds_alternative<TimestampRequest>(request)) return {.time = {nanoseconds_}};
    nanoseconds_ += kNanosecondsPerOperation;
    if (const auto* launch = std::get_if<LaunchRequest>(&request)) return start(ticket, *launch);
    if (const auto* copy = std::get_if<CopyRequest>(&request)) perform(*copy);
    if (const auto* fill = std::get_if<FillRequest>(&request)) perform(*fill);
    return {};
  }

  OperationResult start(Ticket ticket, const LaunchRequest& request) {
    Kernel& code = running_kernel(request.kernel);
    assert(request.parameters.size() >= code.info.parameter_bytes);
    assert(request.shape.grid.volume() != 0 &&
           request.shape.block.volume() - 1 < uint64_t{kWarpSize} * kWarpSize);
    machine_.memory.review_registered_memory();
    watch_lines(code, machine_.options);
    if (machine_.settings.surveys_mutants) mutants_of(request.kernel).watch();
    if (const OperationResult* known = repeats_.find(request)) {
      ++machine_.launches_in_case;
      nanoseconds_ += known->warp_instructions * kNanosecondsPerWarpInstruction;
      return *known;
    }
    const uint64_t findings_before = hooks::findings_made(machine_);
    LaunchSlot launch =
        spare_slot_ ? std::move(spare_slot_) : std::make_unique<std::optional<RunningLaunch>>();
    RunningLaunch& running = launch->emplace(machine_, code, request);
    OperationResult result;
    try {
      result = running.run();
    } catch (...) {
      repeats_.forget();
      throw;
    }
    repeats_.note(running.launch(), hooks::findings_made(machine_) == findings_before ? &request : nullptr,
                  result);
    nanoseconds_ += result.warp_instructions * kNanosecondsPerWarpInstruction;
    const bool is_suspended = result.status == LaunchStatus::Suspended;
    if (!is_suspended) launch->reset();
    (is_suspended ? suspended_[ticket.tick] : spare_slot_) = std::move(launch);
    return result;
  }

  void perform(const CopyRequest& copy) {
    const Pitched& to = copy.to;
    const Pitched& from = copy.from;
    for_each_run(to, from, copy.extent, [&](uint64_t to_offset, uint64_t from_offset, uint64_t size) {
      const DeviceAddress target = to.base + to_offset;
      const DeviceAddress source = from.base + from_offset;
      if (to.host != nullptr && from.host != nullptr) {
        std::memmove(to.host + to_offset, from.host + from_offset, size);
        hooks::on_download(machine_, target, nullptr, source, {to.host + to_offset, size});
      } else if (to.host != nullptr) {
        read({to.host + to_offset, size}, source);
        hooks::on_download(machine_, target, &object(source, size), in_pool(source),
                           {to.host + to_offset, size});
      } else if (from.host != nullptr) {
        write(target, {from.host + from_offset, size});
        hooks::on_host_write(machine_, in_pool(target), size);
      } else {
        object(target, size).copy_from(object(source, size), in_pool(target), in_pool(source), size);
        hooks::on_device_copy(machine_, in_pool(target), in_pool(source), size);
      }
    });
  }

  void perform(const FillRequest& fill) {
    for_each_run(fill.to, fill.to, fill.extent, [&](uint64_t offset, uint64_t, uint64_t size) {
      const auto element =
          std::as_bytes(std::span(&fill.value, 1)).first(fill.value == 0 ? 1 : fill.element_bytes);
      repeat(fill.to.base + offset, size, element);
    });
  }

  void repeat(DeviceAddress to, uint64_t size, std::span<const std::byte> period) {
    hooks::on_host_write(machine_, in_pool(to), size);
    object(to, size).fill(in_pool(to), period, size, machine_.memory.is_in_use());
  }

  DeviceAddress in_pool(DeviceAddress address) { return sub_allocations_.in_pool(address); }
  LinkedModule& module(ModuleId id) { return modules_.at(static_cast<size_t>(id)); }
  Kernel& kernel(KernelId id) { return *kernels_.at(static_cast<size_t>(id)); }
  ModuleId module_of(KernelId id) const { return modules_of_kernels_.at(static_cast<size_t>(id)); }
  KernelMutants& mutants_of(KernelId id) {
    return mutants_.try_emplace(id, kernel(id), module(module_of(id))).first->second;
  }
  /// Gives the kernel as this case runs it.
  Kernel& running_kernel(KernelId id) {
    const MutantId mutant = machine_.settings.mutant;
    return mutant == 0 ? kernel(id) : mutants_of(id).with(mutant, machine_.options.checks);
  }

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
  Capabilities capabilities_;
  SubAllocations sub_allocations_;
  Repeats repeats_;
  transcript::Transcriber* transcriber_;
  uint64_t nanoseconds_ = 0;
  uint32_t allocations_in_case_ = 0;
  uint64_t timings_ = 0;  ///< It counts the times that the program has asked how long something took.
  std::deque<LinkedModule> modules_;
  std::vector<ModuleRegisters> registers_;  ///< There is one for each module.
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::vector<ModuleId> modules_of_kernels_;
  std::map<KernelId, KernelMutants> mutants_;
  std::map<const LinkedModule::Symbol*, KernelId> kernel_ids_;
  LaunchSlot spare_slot_;
  std::map<uint64_t, LaunchSlot> suspended_;  ///< The keys are their ticks.
};

}  // namespace

std::unique_ptr<Backend> make_emulator(BackendOptions options) {
  return std::make_unique<Emulator>(std::move(options));
}

}  // namespace warpfuzz::emulator
