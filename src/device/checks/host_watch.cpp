#include "device/checks/host_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>
#include "device/checks/syscall_trap.hpp"

namespace warpfuzz::device {
namespace {

/// Each may cut a mapping in three, and a process may have only about 65,000. Further ones are hashed.
constexpr size_t kMaxClosedRanges = 8192;

uint64_t hash_of(const HostBlock& block, DeviceAddress begin, DeviceAddress end) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(block.backing(begin)), end - begin});
}

using ByteRange = std::pair<DeviceAddress, DeviceAddress>;

/// The part of a range whose pages hold nothing else. It may be empty.
ByteRange whole_pages(const HostBlock& block, DeviceAddress begin, DeviceAddress end) {
  return {(begin + page_size() - 1) / page_size() * page_size(),
          end == block.base() + block.size() ? end : end / page_size() * page_size()};
}

/// Shared pages are closed only for a range that has no page of its own.
ByteRange bytes_to_close(const HostBlock& block, DeviceAddress begin, DeviceAddress end) {
  const ByteRange whole = whole_pages(block, begin, end);
  return whole.first < whole.second ? whole : ByteRange(begin, end);
}

}  // namespace

HostWatch::Index::Key HostWatch::Index::key_of(const Watch& watch) {
  return {static_cast<int>(std::bit_width(watch.end - watch.begin)), watch.begin, watch.end,
          watch.access.operation->ticket.queue};
}

std::vector<HostWatch::Watch*> HostWatch::Index::overlapping(DeviceAddress begin, DeviceAddress end,
                                                             size_t at_most) const {
  std::vector<Watch*> found;
  for (auto at = watches.begin(); at != watches.end();) {
    const int width = std::get<0>(at->first);
    at = watches.lower_bound({width, begin - std::min(begin, uint64_t{1} << width), 0, 0});
    while (at != watches.end() && at->first < Key{width, end, 0, 0} && found.size() < at_most) {
      if (at->second->end > begin) {
        found.push_back((at++)->second);
      } else {
        // Any number of queues may watch this range.
        at = watches.upper_bound({width, at->second->begin, begin, UINT64_MAX});
      }
    }
    at = watches.lower_bound({width + 1, 0, 0, 0});
  }
  return found;
}

void HostWatch::watch(HostBlock& block, DeviceAddress begin, DeviceAddress end, const Access& access,
                      bool may_close) {
  std::list<Watch>& queue = by_queue_[access.operation->ticket.queue];
  while (!queue.empty() && !queue.front().active) queue.pop_front();
  Watch& watch = queue.emplace_back(Watch{&block, begin, end, access});
  if (may_close && is_write(access.kind)) {
    watch.method = choose_method(watch);
    if (watch.method == Method::Hash) tolerate_reads(watch);
  }
  if (watch.method == Method::Hash) {
    watch.hash = hash_of(block, begin, end);
  } else {
    const auto [first, last] = bytes_to_close(block, begin, end);
    block.guard(first, last);
    shared_count_ += watch.method == Method::SharedPages ? 1 : 0;
  }
  std::map<Index::Key, Watch*>& index = index_of(watch).watches;
  if (const auto earlier = index.find(Index::key_of(watch)); earlier != index.end()) {
    if (earlier->second->hash != watch.hash) compare(*earlier->second, access.operation->call);
    stop(*earlier->second);
  }
  index.emplace(Index::key_of(watch), &watch);
}

HostWatch::Method HostWatch::choose_method(const Watch& watch) {
  const HostBlock& block = *watch.block;
  if (block.is_borrowed() || closed_.watches.size() >= kMaxClosedRanges) return Method::Hash;
  if (const auto [first, last] = whole_pages(block, watch.begin, watch.end); first < last)
    return Method::WholePages;
  const uint64_t tick = watch.access.operation->ticket.tick;
  if (tick != untrappable_tick_ && trap_system_calls(block.base(), block.mapped_end()))
    return Method::SharedPages;
  untrappable_tick_ = tick;
  return Method::Hash;
}

void HostWatch::tolerate_reads(const Watch& watch) {
  reporter_.count_unwatched("unwatched-host-memory", watch.access.operation->call);
}

void HostWatch::open_pages(bool all) const {
  for (const auto& [key, watch] : closed_.watches) {
    if (all || watch->method == Method::SharedPages) watch->block->set_open(watch->begin, watch->end, true);
  }
}

void HostWatch::drop_shared_pages() {
  for (Watch* watch : closed_.overlapping(0, UINT64_MAX)) {
    if (watch->method != Method::SharedPages) continue;
    tolerate_reads(*watch);
    stop(*watch);
  }
}

void HostWatch::settle(DeviceAddress begin, DeviceAddress end, const Call& call) {
  for (Watch* watch : hashed_.overlapping(begin, end)) {
    compare(*watch, call);
    stop(*watch);
  }
}

void HostWatch::forget(DeviceAddress begin, DeviceAddress end) {
  for (Watch* watch : hashed_.overlapping(begin, end)) stop(*watch);
}

void HostWatch::release(std::span<const Ticket> tickets, const Call* call) {
  for (const Ticket ticket : tickets) {
    const auto found = by_queue_.find(ticket.queue);
    if (found == by_queue_.end()) continue;
    std::list<Watch>& watches = found->second;
    for (; !watches.empty() && watches.front().access.operation->ticket.tick <= ticket.tick;
         watches.pop_front()) {
      Watch& watch = watches.front();
      if (!watch.active) continue;
      if (call != nullptr && watch.method == Method::Hash) compare(watch, *call);
      stop(watch);
    }
    if (watches.empty()) by_queue_.erase(found);
  }
}

void HostWatch::stop(Watch& watch) {
  watch.active = false;
  index_of(watch).watches.erase(Index::key_of(watch));
  if (watch.method == Method::Hash) return;
  shared_count_ -= watch.method == Method::SharedPages ? 1 : 0;
  const auto [first, last] = bytes_to_close(*watch.block, watch.begin, watch.end);
  watch.block->unguard(first, last);
}

std::optional<FaultVerdict> HostWatch::judge(HostBlock& block, const HostFault& fault) {
  const std::vector<Watch*> hit = closed_.overlapping(fault.address, fault.address + 1, 1);
  if (hit.empty()) return std::nullopt;
  if (fault.stack.empty()) return FaultVerdict::Finding;
  block.set_open(hit[0]->begin, hit[0]->end, true);
  reporter_.report(host_race(backend_, hit[0]->access, fault));
  return FaultVerdict::Opened;
}

void HostWatch::compare(const Watch& watch, const Call& call) {
  if (hash_of(*watch.block, watch.begin, watch.end) == watch.hash) return;
  Finding finding{.kind = FindingKind::StreamRace,
                  .message = fmt::format("the host changed memory while {} was pending: the {} bytes from {}",
                                         describe(backend_, watch.access), watch.end - watch.begin,
                                         describe_byte(backend_, watch.begin)),
                  .label = std::string(watch.access.operation->call.api)};
  add_access_sites(backend_, watch.access, "pending ", finding);
  finding.sites.push_back(call.site(fmt::format("the host wrote before {}", call.api)));
  add_origin_site(backend_, watch.begin, finding);
  reporter_.report(std::move(finding));
}

}  // namespace warpfuzz::device
