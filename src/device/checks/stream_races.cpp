#include "device/checks/stream_races.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <unordered_set>
#include "support/random.hpp"

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxBacklog = 256;
constexpr size_t kFirstSweep = 1024;
/// A longer history is tidied only when it has reached twice `kKeptHistory`, so that the cost of an access
/// does not grow with the streams that share its bytes.
constexpr size_t kShortHistory = 16;
constexpr size_t kKeptHistory = 512;
constexpr uint64_t kMaxComparedBytes = uint64_t{64} << 10;

bool conflict(AccessKind a, AccessKind b) {
  return (is_write(a) || is_write(b)) && !(is_atomic(a) && is_atomic(b));
}

bool subsumes(AccessKind later, AccessKind earlier) { return later == AccessKind::Write || later == earlier; }

uint64_t place_of(const Access& access) {
  const Operation& operation = *access.operation;
  uint64_t place = operation.kernel ? scramble(static_cast<uint64_t>(*operation.kernel) + 1) : 0;
  for (const uintptr_t address : *operation.call.stack) place = scramble(place + address);
  return place;
}

}  // namespace

bool StreamRaces::hashes(const Clock& clock, Values values) const {
  return compares_values_ &&
         (values == Values::Remember || (values == Values::Compare && !pending_.is_surely_covered_by(clock)));
}

Clock StreamRaces::record(const SharedOperation& operation, std::span<const TouchedRange> ranges,
                          Values values) {
  const Clock& clock = operation->clock;
  const bool may_race = !pending_.is_surely_covered_by(clock);
  if (may_race || backlog_.size() > kMaxBacklog) index_backlog();
  const bool needs_hashes = hashes(clock, values);
  // A large footprint is not copied again and again as the list grows.
  if (ranges.size() > kMaxBacklog) backlog_.reserve(backlog_.size() + ranges.size());
  for (const TouchedRange& range : ranges) {
    const uint64_t stored = needs_hashes ? hash_of_store(range) : 0;
    backlog_.push_back(
        {range.begin, range.end, {{operation, range.kind, range.site}, stored, Stripes(range)}});
  }
  if (!may_race) return {};
  Clock signalled = receive_signals(*operation);
  for (const Record& record : backlog_) check(record, signalled);
  for (const Record& record : backlog_) index(record, &clock);
  backlog_.clear();
  return signalled;
}

void StreamRaces::check_overlap(const SharedOperation& kernel, const OperationResult& result) {
  constexpr size_t kLongestChain = 16;
  kernel->starts_dependents = result.starts_dependents;
  if (kernel->overlapped.empty()) return;
  std::vector<Ticket> overlapped = kernel->overlapped;
  for (const Ticket& ahead : kernel->overlapped) {
    if (const auto more = passed_on_.find(ahead.tick); more != passed_on_.end())
      overlapped.insert(overlapped.end(), more->second.begin(), more->second.end());
  }
  overlapped.resize(std::min(overlapped.size(), kLongestChain));
  if (!result.waits_before_dependents) passed_on_[kernel->ticket.tick] = overlapped;
  if (passed_on_.size() > kLongestChain) passed_on_.erase(passed_on_.begin());

  index_backlog();
  const auto for_each_overlap = [&](const auto& visit) {
    for (const TouchedRange& range : result.early_footprint) {
      const Record record{range.begin, range.end, {{kernel, range.kind, range.site}, 0, Stripes(range)}};
      for (auto at = first_overlap(range.begin); at != segments_.end() && at->first < range.end; ++at) {
        for (const Entry& earlier : at->second.entries) {
          const Operation& other = *earlier.access.operation;
          if (!other.kernel || other.stream != kernel->stream || !pending_.contains(other.ticket) ||
              std::ranges::count(overlapped, other.ticket) == 0)
            continue;
          if (const auto address = first_in_common(record, *at, earlier))
            visit(record.entry.access, earlier.access, *address);
        }
      }
    }
  };
  // A kernel may wait for a flag of the other's instead.
  for_each_overlap([&](const Access& own, const Access& earlier, DeviceAddress /*address*/) {
    if (FlagOrder::is_signal(own, earlier)) std::erase(overlapped, earlier.operation->ticket);
  });
  for_each_overlap([&](const Access& own, const Access& earlier, DeviceAddress address) {
    // The loads of a kernel that has ended are over, though its stores may not be visible yet.
    if (!conflict(own.kind, earlier.kind) ||
        !(is_write(earlier.kind) || earlier.operation->starts_dependents))
      return;
    report(own, earlier, address,
           "; the launch is programmatic, so the access must come after cudaGridDependencySynchronize, and "
           "must not be "
           "a load through the non-coherent cache, as with __ldg or const __restrict__");
  });
}

void StreamRaces::forget(DeviceAddress begin, DeviceAddress end) {
  index_backlog();
  split_at(begin);
  split_at(end);
  segments_.erase(segments_.lower_bound(begin), segments_.lower_bound(end));
}

void StreamRaces::clear() {
  flags_.clear();
  passed_on_.clear();
  segments_.clear();
  backlog_.clear();
  next_sweep_ = 0;
}

uint64_t StreamRaces::hash_of_store(const TouchedRange& range) {
  if (range.kind != AccessKind::Write || range.mask != 0) return 0;
  const uint64_t width = range.gap == 0 ? range.end - range.begin : range.width;
  uint64_t hash = 0;
  for (DeviceAddress at = range.begin; at < range.end; at += width + range.gap) {
    const uint64_t stripe = hash_of_bytes(at, width);
    if (stripe == 0) return 0;
    hash = scramble(hash + stripe) | 1;
  }
  return hash;
}

uint64_t StreamRaces::hash_of_bytes(DeviceAddress begin, uint64_t size) {
  if (size > kMaxComparedBytes) return 0;
  const Allocation* allocation = backend_.find(begin);
  if (allocation == nullptr || allocation->freed || begin + size > allocation->base + allocation->size)
    return 0;
  if (backend_.first_unset(begin, size)) return 0;
  scratch_.resize(size);
  backend_.read(scratch_, begin);
  const std::string_view bytes(reinterpret_cast<const char*>(scratch_.data()), size);
  return scramble(std::hash<std::string_view>{}(bytes) + begin) | 1;
}

Clock StreamRaces::receive_signals(const Operation& operation) {
  std::unordered_set<DeviceAddress> updated;
  for (const Record& record : backlog_) {
    if (record.entry.access.kind == AccessKind::AtomicWrite) updated.insert(record.begin);
  }
  Clock signalled;
  bool has_waited = false;
  for (const Record& record : backlog_) {
    const Access& own = record.entry.access;
    if (!is_atomic(own.kind) && operation.kind != Operation::Kind::Transfer) continue;
    for (auto at = first_overlap(record.begin); at != segments_.end() && at->first < record.end; ++at) {
      for (const Entry& entry : at->second.entries) {
        const Operation& sender = *entry.access.operation;
        if (!FlagOrder::is_signal(own, entry.access) || operation.clock.covers(sender.ticket) ||
            !first_in_common(record, *at, entry))
          continue;
        flags_.add_sender(sender, signalled);
        // Two kernels that merely add to one counter should not order the rest of their streams.
        has_waited |= operation.was_suspended() || !updated.contains(record.begin);
      }
    }
  }
  if (has_waited) flags_.pass_on(operation, signalled);
  return signalled;
}

std::optional<DeviceAddress> StreamRaces::first_in_common(const Record& record,
                                                          const Segments::value_type& segment,
                                                          const Entry& entry) {
  return record.entry.stripes.first_in_common(entry.stripes, std::max(segment.first, record.begin),
                                              std::min(segment.second.end, record.end));
}

void StreamRaces::check(const Record& record, const Clock& signalled) {
  const Entry& later = record.entry;
  const Operation& own = *later.access.operation;
  for (auto at = first_overlap(record.begin); at != segments_.end() && at->first < record.end; ++at) {
    for (const Entry& earlier : at->second.entries) {
      if (!conflict(later.access.kind, earlier.access.kind)) continue;
      if (later.stored != 0 && later.stored == earlier.stored) continue;
      const Operation& other = *earlier.access.operation;
      if (own.clock.covers(other.ticket) || !pending_.contains(other.ticket)) continue;
      if (own.kind == Operation::Kind::HostFree && other.kind == Operation::Kind::Allocation) continue;
      if (signalled.covers(other.ticket) || FlagOrder::is_exchange(later.access, earlier.access)) continue;
      const std::optional<DeviceAddress> address = first_in_common(record, *at, earlier);
      if (address && !flags_.orders(other, own)) report(later.access, earlier.access, *address);
    }
  }
}

void StreamRaces::report(const Access& later, const Access& earlier, DeviceAddress address,
                         std::string_view remedy) {
  if (!reporter_.first_time(scramble(place_of(later) + place_of(earlier)))) return;
  Finding finding{
      .kind = FindingKind::StreamRace,
      .message = fmt::format("{} is not ordered after {}; both reach {}{}", describe(backend_, later),
                             describe(backend_, earlier), describe_byte(backend_, address), remedy),
      .label = std::string(later.operation->call.api)};
  add_access_sites(backend_, later, "", finding);
  add_access_sites(backend_, earlier, "earlier ", finding);
  add_origin_site(backend_, address, finding);
  const auto stays_in_device = [&](const Operation& operation) {
    return operation.kind == Operation::Kind::Kernel ||
           (operation.kind == Operation::Kind::Transfer && backend_.is_device_address(address));
  };
  finding.lies_within_device = stays_in_device(*later.operation) && stays_in_device(*earlier.operation);
  reporter_.deliver(std::move(finding));
}

StreamRaces::Segments::const_iterator StreamRaces::first_overlap(DeviceAddress begin) const {
  const auto after = segments_.upper_bound(begin);
  return after != segments_.begin() && std::prev(after)->second.end > begin ? std::prev(after) : after;
}

void StreamRaces::split_at(DeviceAddress address) {
  const auto after = segments_.lower_bound(address);
  if (after == segments_.begin()) return;
  Segment& before = std::prev(after)->second;
  if (before.end <= address) return;
  segments_.emplace_hint(after, address, before);
  before.end = address;
}

void StreamRaces::index(const Record& record, const Clock* clock) {
  split_at(record.begin);
  split_at(record.end);
  auto at = segments_.lower_bound(record.begin);
  for (DeviceAddress next = record.begin; next < record.end; next = (at++)->second.end) {
    if (at == segments_.end() || at->first > next) {
      const DeviceAddress end = at == segments_.end() ? record.end : std::min(at->first, record.end);
      at = segments_.emplace_hint(at, next, Segment{.end = end});
    }
    append(at->second.entries, record.entry, clock);
  }
  if (segments_.size() > std::max(next_sweep_, kFirstSweep)) sweep();
}

void StreamRaces::append(std::vector<Entry>& history, const Entry& entry, const Clock* clock) const {
  const auto supersedes = [&](const Entry& old) {
    return subsumes(entry.access.kind, old.access.kind) &&
           (clock == nullptr || clock->covers(old.access.operation->ticket));
  };
  const auto is_replaced = [&](const Entry& old) {
    return !pending_.contains(old.access.operation->ticket) ||
           (supersedes(old) && entry.stripes.covers(old.stripes));
  };
  if (history.size() <= kShortHistory || is_replaced(history.back())) std::erase_if(history, is_replaced);
  // Scattered accesses seldom cover each other, so each keeps only the stripes that no later one has taken.
  if (entry.stripes.is_scattered()) {
    for (Entry& old : history) {
      if (old.stripes.shares_stripes_with(entry.stripes) && supersedes(old))
        old.stripes.subtract(entry.stripes);
    }
    std::erase_if(history, [](const Entry& old) { return old.stripes.empty(); });
  }
  if (history.size() == 2 * kKeptHistory) shorten(history);
  history.push_back(entry);
}

/// Drops what is complete or has been repeated on its queue, and then the oldest.
void StreamRaces::shorten(std::vector<Entry>& history) const {
  std::map<std::pair<QueueId, AccessKind>, std::vector<Stripes>> seen;
  std::vector<Entry> kept;
  for (auto entry = history.rbegin(); entry != history.rend() && kept.size() < kKeptHistory; ++entry) {
    const Ticket ticket = entry->access.operation->ticket;
    std::vector<Stripes>& later = seen[{ticket.queue, entry->access.kind}];
    const auto repeats_it = [&](const Stripes& stripes) { return stripes.covers(entry->stripes); };
    if (!pending_.contains(ticket) || std::ranges::any_of(later, repeats_it)) continue;
    later.push_back(entry->stripes);
    kept.push_back(*entry);
  }
  history.assign(kept.rbegin(), kept.rend());
}

void StreamRaces::index_backlog() {
  for (const Record& record : backlog_) {
    if (pending_.contains(record.entry.access.operation->ticket)) index(record, nullptr);
  }
  backlog_.clear();
}

void StreamRaces::sweep() {
  std::erase_if(segments_, [this](const auto& segment) {
    return std::ranges::none_of(segment.second.entries, [this](const Entry& entry) {
      return pending_.contains(entry.access.operation->ticket);
    });
  });
  next_sweep_ = 2 * segments_.size();
}

}  // namespace warpfuzz::device
