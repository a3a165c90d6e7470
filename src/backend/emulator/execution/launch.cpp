#include "backend/emulator/execution/launch.hpp"

#include <algorithm>

namespace warpfuzz::emulator {
namespace {

constexpr size_t kMaxHostPages = 1024;

void set_launch_constants(Launch& launch) {
  Frame frame{
      .function = &launch.kernel.functions.front(), .constants = launch.constants.data(), .lanes = kAllLanes};
  Warp warp{.launch = &launch};
  warp.bind(frame);
  for (const IrInstruction& ir : frame.function->launch_constants) {
    Instruction in = ir.instruction;
    in.results = ir.results.data();
    in.result_count = ir.results.size();
    in.handler(warp, in, kAllLanes);
  }
}

}  // namespace

Launch::Launch(Machine& on, const Kernel& code, const LaunchRequest& request)
    : machine(on),
      kernel(code),
      number(++on.launches_in_case),
      shape(request.shape),
      cluster(request.cluster.value_or(Dim3{})),
      has_explicit_cluster(request.cluster.has_value()),
      max_resident_blocks(request.max_resident_blocks),
      checks(request.checked ? on.options.checks : CheckSet::none()),
      device(request.device),
      access(request.access),
      parameters(request.parameters.begin(), request.parameters.end()),
      writable(code.store_targets, parameters, on.memory),
      constants(code.functions.front().constants),
      edges(on.options.coverage == nullptr ? nullptr : on.options.coverage->edges.data()),
      records(*this, request, machine.store_log.get()) {
  set_launch_constants(*this);
  count_edge(kernel.entry_edge);
}

void Launch::note_signal(const Page& page, const Instruction& store) {
  has_set_flag = true;
  if (!page.always_set) return;
  signals_host = true;
  sets_host_flag |= !store.memory.is_atomic || static_cast<AtomicMode>(store.mode) == AtomicMode::Replaces;
  if (host_pages.size() == kMaxHostPages || host_pages.contains(page.address)) return;
  // The first page of registered memory may start before the program's buffer, and nobody can close it
  // anyway.
  const GlobalMemory::Entry* entry = machine.memory.find(page.address);
  if (entry != nullptr && !entry->is_registered)
    host_pages[page.address].assign(page.data, page.data + page.end);
}

Block* Launch::find_resident(uint64_t ordinal) const {
  const auto found = std::ranges::find(resident, ordinal, [](const auto& block) { return block->ordinal; });
  return found != resident.end() ? found->get() : nullptr;
}

MemoryObject* Launch::parameter(uint64_t index) {
  if (index >= kernel.info.parameters.size()) return nullptr;
  const KernelParameter& layout = kernel.info.parameters[index];
  const auto [entry, added] =
      addressed_parameters.try_emplace(index, machine.memory.meter(), parameter_address(index), layout.size);
  if (added) entry->second.write(parameter_address(index), {parameters.data() + layout.offset, layout.size});
  return &entry->second;
}

}  // namespace warpfuzz::emulator
