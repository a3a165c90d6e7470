#include "device/checks/stream_checkers.hpp"

#include <algorithm>

#include "device/checks/syscall_trap.hpp"

namespace warpfuzz::device {
namespace {

/// An access to other bytes of a closed page is single-stepped, at the price of two signals. Once the steps
/// are spent, the shared pages are opened.
constexpr uint64_t kStepsPerCase = 4096;
constexpr uint64_t kStepsPerOperation = 8;

StreamRaces::Values values_for(const Operation& operation, bool host_waits) {
  return operation.is_in_legacy_stream || host_waits ? StreamRaces::Values::Compare
                                                     : StreamRaces::Values::Remember;
}

}  // namespace

StreamCheckers::StreamCheckers(Backend& backend, Reporter& reporter, Memory& memory, PendingWork& pending,
                               bool report_same_value_stores)
    : backend_(backend),
      reporter_(reporter),
      memory_(memory),
      pending_(pending),
      races_(backend, reporter, pending, report_same_value_stores),
      host_watch_(backend, reporter),
      polls_(backend, reporter, memory, pending, [this](const Clock& work) { tell_host(work, nullptr); }),
      managed_(backend, reporter, pending,
               !backend.capabilities().model.concurrent_managed_access &&
                   reporter.wants(FindingKind::ManagedAccess)) {}

StreamCheckers::~StreamCheckers() { stop_trapping(); }

bool StreamCheckers::compare_stores_of(const Operation& kernel) const {
  return races_.hashes(kernel.clock, values_for(kernel, false));
}

void StreamCheckers::before_host_write(std::span<const TouchedRange> ranges, const Call& call) {
  for (const TouchedRange& range : ranges) {
    if (is_write(range.kind)) host_watch_.settle(range.begin, range.end, call);
  }
}

void StreamCheckers::on_transfer(const SharedOperation& transfer, std::span<const TouchedRange> ranges,
                                 bool host_waits) {
  if (!find_races()) return;
  // A host that polls by copies learns what they do.
  host_watch_.release(pending_.covered_by(races_.record(transfer, ranges, values_for(*transfer, host_waits))),
                      nullptr);
  observe(transfer, ranges, host_waits, {});
}

void StreamCheckers::on_kernel_step(const SharedOperation& kernel, const OperationResult& result) {
  managed_.launched(kernel);
  if (!find_races()) return;
  races_.check_overlap(kernel, result);
  // A footprint does not show which of a kernel's accesses lie between which of its waits and signals.
  const bool converses =
      (kernel->was_suspended() && result.signals_host) || (kernel->suspensions > 1 && result.has_set_flag);
  if (converses) {
    reporter_.count_unwatched("conversing-kernel", kernel->call);
    tell_host(kernel->clock, nullptr);
  } else {
    races_.record(kernel, result.footprint, values_for(*kernel, false));
  }
  observe(kernel, result.footprint, kernel->is_suspended || converses, result);
}

void StreamCheckers::tell_host(const Clock& work, const Call* call) {
  host_watch_.release(pending_.covered_by(work), call);
  races_.tell_host(work);
}

void StreamCheckers::on_pool_event(const SharedOperation& event, DeviceAddress base, uint64_t size) {
  const TouchedRange whole = {.begin = base, .end = base + size, .kind = AccessKind::Write};
  if (find_races()) races_.record(event, {&whole, 1}, StreamRaces::Values::Ignore);
}

std::vector<TouchedRange> StreamCheckers::in_host_memory(std::span<const TouchedRange> ranges) const {
  std::vector<TouchedRange> found;
  for (TouchedRange range : ranges) {
    const HostBlock* block = memory_.host_block(range.begin);
    if (block == nullptr || block->is_freed()) continue;
    range.end = std::min(range.end, block->base() + block->size());
    if (range.begin < range.end) found.push_back(range);
  }
  return found;
}

void StreamCheckers::observe(const SharedOperation& operation, std::span<const TouchedRange> ranges,
                             bool host_waits, const OperationResult& result) {
  if (memory_.host_blocks().empty()) return;
  drop_opened_watches();
  const std::vector<TouchedRange> on_host = in_host_memory(ranges);
  std::vector<TouchedRange> flags;
  for (const TouchedRange& range : on_host) {
    if (is_write(range.kind)) host_watch_.forget(range.begin, range.end);
    if (range.kind == AccessKind::AtomicWrite) flags.push_back(range);
  }
  if (host_waits || on_host.empty()) return;
  const auto is_plain = [](const TouchedRange& range) { return !is_atomic(range.kind); };
  if ((operation->was_deferred || operation->was_suspended()) && std::ranges::any_of(on_host, is_plain))
    reporter_.count_unwatched("unwatched-host-memory", operation->call);
  const auto is_owned = [this](const TouchedRange& range) {
    return managed_.governs(*memory_.host_block(range.begin));
  };
  std::erase_if(flags, is_owned);
  steps_left_ = std::min(kStepsPerCase, steps_left_ + kStepsPerOperation);
  if (flags.empty() || polls_.watch(operation, flags, result)) {
    for (const TouchedRange& range : on_host) {
      if (is_atomic(range.kind)) continue;
      host_watch_.watch(*memory_.host_block(range.begin), range.begin, range.end,
                        {operation, range.kind, range.site}, !is_owned(range));
    }
  } else {
    tell_host(operation->clock, &operation->call);
  }
  stop_trapping_if_idle();
}

void StreamCheckers::on_free(DeviceAddress base) {
  if (find_races() && !pending_.is_idle() && memory_.can_free(base))
    races_.forget(base, base + backend_.find(base)->size);
  managed_.remove(base);
}

void StreamCheckers::complete(std::span<const Ticket> tickets, const Call* call) {
  drop_opened_watches();
  host_watch_.release(tickets, call);
  pending_.complete(tickets);
  polls_.synchronized(call != nullptr);
  managed_.synchronized();
  if (pending_.is_idle()) races_.clear();
  stop_trapping_if_idle();
}

void StreamCheckers::begin_case() {
  polls_.begin_case();
  steps_left_ = kStepsPerCase;
}

FaultVerdict StreamCheckers::judge(const HostFault& fault) {
  HostBlock* block = memory_.host_block(fault.address);
  if (block == nullptr || block->is_borrowed()) return FaultVerdict::Foreign;
  if (!block->is_freed())
    return managed_.governs(*block) ? managed_.judge(*block, fault) : judge_watched(*block, fault);
  if (fault.stack.empty()) return FaultVerdict::Finding;
  memory_.report_use_after_free(*block, fault);
  return FaultVerdict::Opened;
}

FaultVerdict StreamCheckers::judge_watched(HostBlock& block, const HostFault& fault) {
  std::optional<FaultVerdict> verdict = has_opened_pages_ ? std::nullopt : polls_.judge(fault);
  if (!verdict) verdict = host_watch_.judge(block, fault);
  if (verdict && verdict != FaultVerdict::Step) return *verdict;
  block.set_open(fault.address, fault.address + 1, true);
  if (steps_left_ == 0) open_shared_pages();
  if (has_opened_pages_ || (polls_.empty() && !host_watch_.closes_shared_pages()))
    return FaultVerdict::Opened;
  --steps_left_;
  return FaultVerdict::Step;
}

void StreamCheckers::close_after_step(DeviceAddress address) {
  polls_.end_step();
  const HostBlock* block = memory_.host_block(address);
  if (!has_opened_pages_ && block != nullptr && block->is_guarded(address))
    block->set_open(address, address + 1, false);
}

/// A host that can poll unseen may go on to any bytes that the flag stands for, so then every page is opened.
void StreamCheckers::open_shared_pages() {
  stop_trapping();
  if (has_opened_pages_ || (polls_.empty() && !host_watch_.closes_shared_pages())) return;
  has_opened_pages_ = true;
  polls_.end_step();
  polls_.open_pages();
  host_watch_.open_pages(!polls_.empty());
}

void StreamCheckers::drop_opened_watches() {
  if (!std::exchange(has_opened_pages_, false)) return;
  polls_.assume_polling();
  host_watch_.drop_shared_pages();
}

void StreamCheckers::stop_trapping_if_idle() {
  if (polls_.empty() && !host_watch_.closes_shared_pages()) stop_trapping();
}

}  // namespace warpfuzz::device
