#include "device/reporter.hpp"

#include "device/host_frames/symbolizer.hpp"
#include "support/random.hpp"

namespace warpfuzz::device {
namespace {

uint64_t place_of(const Finding& finding) {
  uint64_t place = scramble(static_cast<uint64_t>(finding.kind) + std::hash<std::string>{}(finding.kernel));
  for (const Site& site : finding.sites) {
    if (&site != finding.sites.data() && site.role != kLaunchRole) continue;
    for (const uintptr_t address : site.host_addresses) place = scramble(place + address);
    for (const SourceFrame& frame : site.stack) place = scramble(place + frame.line + frame.ptx_line);
  }
  return place;
}

}  // namespace

void Tally::clear() {
  launches = warp_instructions = touched_bytes = 0;
  device_failed = over_memory_cap = abandoned_a_launch = false;
  poison = Poison::None;
  sampling.take();
}

Tally& tally() {
  static constinit Tally instance;
  return instance;
}

void Reporter::deliver(Finding finding) {
  if (!options_.on_finding) return;
  resolve_host_frames(finding);
  options_.on_finding(std::move(finding));
}

void Reporter::report(Finding finding) {
  if (wants(finding.kind) && first_time(place_of(finding))) deliver(std::move(finding));
}

void Reporter::tolerate(std::string_view tolerance, Finding finding) {
  checks_.strict ? report(std::move(finding)) : count(tolerance, std::move(finding));
}

void Reporter::count_unwatched(std::string_view name, const Call& call) {
  count(name, {.kind = FindingKind::StreamRace, .sites = {call.site(std::string(call.api))}});
}

void Reporter::count(std::string_view name, Finding finding) {
  if (!options_.on_tolerated || !wants(finding.kind)) return;
  if (!tolerated_.insert(place_of(finding) + std::hash<std::string_view>{}(name)).second) return;
  finding.label = name;
  resolve_host_frames(finding);
  options_.on_tolerated(std::move(finding));
}

bool Reporter::accepts(Finding finding) {
  if (!options_.accepts) return false;
  const auto [answer, is_new] = answers_.try_emplace(place_of(finding), false);
  if (is_new) {
    resolve_host_frames(finding);
    answer->second = options_.accepts(finding);
  }
  return answer->second;
}

void Reporter::reject(const Call& call, Finding finding, Error code) {
  if (wants(finding.kind)) tally().device_failed = true;
  finding.label = finding.kernel.empty() ? std::string(call.api) : finding.kernel;
  finding.sites.insert(finding.sites.begin(), call.site(std::string(call.api)));
  report(std::move(finding));
  throw ApiError{code};
}

}  // namespace warpfuzz::device
