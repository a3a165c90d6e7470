#include "device/checks/host_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace warpfuzz::runtime {
namespace {

/// An access to other bytes of a closed page is single-stepped, at the price of two signals. Once the steps
/// are spent, such a page is left open.
constexpr uint64_t kStepsPerCase = 4096;
constexpr uint64_t kStepsPerWatch = 8;
/// Each may cut a mapping in three, and a process may have only about 65,000. Further ones are hashed.
constexpr size_t kMaxClosedRanges = 8192;

uint64_t hash_of(const HostBlock& block, DeviceAddress begin, DeviceAddress end) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(block.backing(begin)), end - begin});
}

/// A system call fails on a closed page instead of faulting, so a page that also holds other bytes is closed
/// only for a range with no page of its own.
std::pair<DeviceAddress, DeviceAddress> bytes_to_close(const HostBlock& block, DeviceAddress begin,
                                                       DeviceAddress end) {
  const DeviceAddress first_whole = (begin + page_size() - 1) / page_size() * page_size();
  const DeviceAddress end_of_whole =
      end == block.base() + block.size() ? end : end / page_size() * page_size();
  return first_whole < end_of_whole ? std::pair(first_whole, end_of_whole) : std::pair(begin, end);
}

}  // namespace

HostWatch::Index::Key HostWatch::Index::key_of(const Watch& watch) {
  return {static_cast<int>(std::bit_width(watch.end - watch.begin)), watch.begin, watch.end,
          watch.access.operation->moment.timeline};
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
        // Any number of timelines may watch this range.
        at = watches.upper_bound({width, at->second->begin, begin, UINT64_MAX});
      }
    }
    at = watches.lower_bound({width + 1, 0, 0, 0});
  }
  return found;
}

void HostWatch::watch(HostBlock& block, DeviceAddress begin, DeviceAddress end, const Access& access,
                      bool may_close) {
  std::list<Watch>& queue = by_timeline_[access.operation->moment.timeline];
  while (!queue.empty() && !queue.front().active) queue.pop_front();
  Watch& watch = queue.emplace_back(Watch{&block, begin, end, access});
  watch.closes_pages =
      may_close && is_write(access.kind) && !block.is_borrowed() && closed_.watches.size() < kMaxClosedRanges;
  if (watch.closes_pages) {
    const auto [first, last] = bytes_to_close(block, begin, end);
    block.guard(first, last);
    steps_left_ = std::min(kStepsPerCase, steps_left_ + kStepsPerWatch);
  } else {
    watch.hash = hash_of(block, begin, end);
  }
  std::map<Index::Key, Watch*>& index = (watch.closes_pages ? closed_ : hashed_).watches;
  if (const auto earlier = index.find(Index::key_of(watch)); earlier != index.end()) {
    if (earlier->second->hash != watch.hash) compare(*earlier->second, access.operation->call);
    stop(*earlier->second);
  }
  index.emplace(Index::key_of(watch), &watch);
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

void HostWatch::release(std::span<const Moment> moments, const Call* call) {
  for (const Moment moment : moments) {
    const auto found = by_timeline_.find(moment.timeline);
    if (found == by_timeline_.end()) continue;
    std::list<Watch>& watches = found->second;
    for (; !watches.empty() && watches.front().access.operation->moment.tick <= moment.tick;
         watches.pop_front()) {
      Watch& watch = watches.front();
      if (!watch.active) continue;
      if (call != nullptr && !watch.closes_pages) compare(watch, *call);
      stop(watch);
    }
    if (watches.empty()) by_timeline_.erase(found);
  }
}

void HostWatch::stop(Watch& watch) {
  watch.active = false;
  (watch.closes_pages ? closed_ : hashed_).watches.erase(Index::key_of(watch));
  if (!watch.closes_pages) return;
  const auto [first, last] = bytes_to_close(*watch.block, watch.begin, watch.end);
  watch.block->unguard(first, last);
}

FaultVerdict HostWatch::judge(HostBlock& block, const HostFault& fault) {
  const std::vector<Watch*> hit = closed_.overlapping(fault.address, fault.address + 1, 1);
  if (hit.empty()) {
    block.set_open(fault.address, fault.address + 1, true);
    if (!kCanSingleStep || steps_left_ == 0) return FaultVerdict::Opened;
    --steps_left_;
    return FaultVerdict::Step;
  }
  if (fault.stack.empty()) return FaultVerdict::Finding;
  block.set_open(hit[0]->begin, hit[0]->end, true);
  report_access(*hit[0], fault);
  return FaultVerdict::Opened;
}

void HostWatch::begin_case() { steps_left_ = kStepsPerCase; }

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

void HostWatch::report_access(const Watch& watch, const HostFault& fault) {
  Finding finding{
      .kind = FindingKind::StreamRace,
      .message = fmt::format("the host {} {} while {} is pending", fault.is_write ? "writes" : "reads",
                             describe_byte(backend_, fault.address), describe(backend_, watch.access)),
      .sites = {{.role = fault.is_write ? "host write" : "host read", .host_addresses = fault.stack}},
      .label = "host access"};
  add_access_sites(backend_, watch.access, "pending ", finding);
  add_origin_site(backend_, fault.address, finding);
  reporter_.report(std::move(finding));
}

}  // namespace warpfuzz::runtime
