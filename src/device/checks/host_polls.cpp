#include "device/checks/host_polls.hpp"

#include <algorithm>

#include "device/checks/syscall_trap.hpp"

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxSignals = 64;
constexpr size_t kMaxFlagRanges = 1024;
/// Each read swaps the bytes of a flag twice, so a long range is cut into flags of this size.
constexpr uint64_t kMaxFlagBytes = 4096;
constexpr std::string_view kAssumedPolling = "host-may-poll";

/// `pages` are in the order of their addresses. The result is empty if they do not hold the whole range.
std::vector<std::byte> bytes_before(std::span<const PageBefore> pages, const TouchedRange& range) {
  std::vector<std::byte> bytes;
  for (DeviceAddress at = range.begin; at < range.end; at = range.begin + bytes.size()) {
    const auto after = std::ranges::upper_bound(pages, at, {}, &PageBefore::address);
    if (after == pages.begin() || at - after[-1].address >= after[-1].bytes.size()) return {};
    const auto rest = std::span(after[-1].bytes).subspan(at - after[-1].address);
    bytes.insert(bytes.end(), rest.begin(),
                 rest.begin() + static_cast<ptrdiff_t>(std::min(rest.size(), range.end - at)));
  }
  return bytes;
}

}  // namespace

bool HostPolls::repeats_last_signal(const Operation& kernel, std::span<const TouchedRange> flags) const {
  const auto is_same = [](const Flag& old, const TouchedRange& range) {
    return old.range.begin == range.begin && old.range.end == range.end;
  };
  return !signals_.empty() && kernel.clock.covers(signals_.back().kernel->ticket) &&
         std::ranges::equal(signals_.back().flags, flags, is_same);
}

bool HostPolls::watch(const SharedOperation& kernel, std::span<const TouchedRange> flags,
                      const OperationResult& result) {
  const auto block_of = [this](const TouchedRange& range) { return memory_.host_block(range.begin); };
  if (repeats_last_signal(*kernel, flags)) {
    signals_.back().kernel = kernel;
    for (size_t i = 0; i < flags.size(); ++i) signals_.back().flags[i].range = flags[i];
    return true;
  }
  Signal signal{kernel, kernel->ticket, !result.sets_host_flag};
  bool can_watch = signals_.size() < kMaxSignals;
  for (const TouchedRange& whole : flags) {
    HostBlock* block = block_of(whole);
    can_watch = can_watch && !block->is_borrowed() && trap_system_calls(block->base(), block->mapped_end());
    for (TouchedRange part = whole; can_watch && part.begin < whole.end; part.begin = part.end) {
      part.end = std::min(whole.end, part.begin + kMaxFlagBytes);
      signal.flags.push_back({block, part, bytes_before(result.host_pages, part)});
      can_watch = !signal.flags.back().before.empty() && signal.flags.size() <= kMaxFlagRanges;
    }
  }
  if (can_watch) {
    for (const Flag& flag : signal.flags) flag.block->guard(flag.range.begin, flag.range.end);
    signals_.push_back(std::move(signal));
    return true;
  }
  reporter_.count_unwatched(kAssumedPolling, kernel->call);
  for (const TouchedRange& range : flags) polled_flags_.insert(range.begin);
  assume_polling();
  return false;
}

std::optional<FaultVerdict> HostPolls::judge(const HostFault& fault) {
  for (Signal& signal : signals_) {
    for (Flag& flag : signal.flags) {
      if (fault.address < flag.range.begin || fault.address >= flag.range.end) continue;
      // A host that writes a flag takes part in the exchange, as with atomics of system scope.
      if (!fault.is_write && !polled_flags_.contains(flag.range.begin) &&
          !reads_.contains({fault.instruction, fault.address}))
        return judge_read(signal, flag, fault);
      accept_polling(fault.address);
      return FaultVerdict::Opened;
    }
  }
  return std::nullopt;
}

FaultVerdict HostPolls::judge_read(const Signal& signal, Flag& flag, const HostFault& fault) {
  const auto old = std::span(flag.before).subspan(fault.address - flag.range.begin);
  const auto word = old.first(std::min(old.size(), sizeof(uint64_t)));
  const bool is_hidden = std::ranges::count(hidden_, &flag) != 0;
  if (signal.is_sum && !early_read_ && !is_hidden &&
      !std::equal(word.begin(), word.end(), flag.block->backing(fault.address))) {
    if (fault.stack.empty()) return FaultVerdict::Finding;
    early_read_ = {signal.kernel->ticket,
                   host_race(backend_, {signal.kernel, flag.range.kind, flag.range.site}, fault)};
    early_read_->finding.message += "; it reads once, and so does not wait for that write";
  }
  reads_.emplace(fault.instruction, fault.address);
  if (!is_hidden) swap_values(*hidden_.emplace_back(&flag));
  return FaultVerdict::Step;
}

void HostPolls::swap_values(Flag& flag) {
  std::swap_ranges(flag.before.begin(), flag.before.end(), flag.block->backing(flag.range.begin));
}

void HostPolls::end_step() {
  for (; !hidden_.empty(); hidden_.pop_back()) swap_values(*hidden_.back());
}

void HostPolls::stop(const Signal& signal) {
  for (const Flag& flag : signal.flags) flag.block->unguard(flag.range.begin, flag.range.end);
}

void HostPolls::accept_polling(std::optional<DeviceAddress> polled) {
  end_step();
  signals_.remove_if([&](const Signal& signal) {
    const auto holds_it = [&](const Flag& flag) {
      return *polled >= flag.range.begin && *polled < flag.range.end;
    };
    if (polled && std::ranges::none_of(signal.flags, holds_it)) return false;
    stop(signal);
    for (const Flag& flag : signal.flags) polled_flags_.insert(flag.range.begin);
    on_poll_(signal.kernel->clock);
    return true;
  });
  if (signals_.empty()) reads_.clear();
  early_read_.reset();
}

void HostPolls::assume_polling() {
  for (const Signal& signal : signals_) reporter_.count_unwatched(kAssumedPolling, signal.kernel->call);
  accept_polling(std::nullopt);
}

void HostPolls::open_pages() const {
  for (const Signal& signal : signals_) {
    for (const Flag& flag : signal.flags) flag.block->set_open(flag.range.begin, flag.range.end, true);
  }
}

void HostPolls::synchronized(bool reports) {
  // The old values of a run of kernels cannot be shown once some of them are complete.
  const auto is_partly_complete = [this](const Signal& signal) {
    return !pending_.contains(signal.first) && pending_.contains(signal.kernel->ticket);
  };
  if (std::ranges::any_of(signals_, is_partly_complete)) return assume_polling();
  const size_t ended = signals_.remove_if([this](const Signal& signal) {
    if (pending_.contains(signal.kernel->ticket)) return false;
    stop(signal);
    return true;
  });
  if (ended == 0) return;
  if (signals_.empty()) reads_.clear();
  if (!early_read_ || pending_.contains(early_read_->kernel)) return;
  if (reports) reporter_.report(std::move(early_read_->finding));
  early_read_.reset();
}

}  // namespace warpfuzz::device
