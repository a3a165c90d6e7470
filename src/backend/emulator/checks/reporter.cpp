#include "backend/emulator/checks/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "backend/emulator/checks/arguments.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "model/library_headers.hpp"
#include "support/random.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

uint64_t key_of(const Launch& launch, FindingKind kind, const Place& place) {
  return scramble(scramble(reinterpret_cast<uintptr_t>(&launch.kernel) + static_cast<uint64_t>(kind)) +
                  place.hash);
}

bool has_user_frame(const Site& site) { return !is_library_header(blamed_frame(site)->file); }

/// Of the races that one missing barrier explains, those that say most about its place come first.
int depth_of(const Finding& finding) {
  if (finding.kind == FindingKind::SyncMisuse) return 0;
  if (!finding.gap) return 4;
  return finding.gap->first_line == finding.gap->last_line ? 3 : finding.gap->in_collective ? 1 : 2;
}

/// Under -G toolkit functions are not inlined, and who called one is known only while it runs.
void blame_users_site(Finding& finding) {
  std::vector<Site>& sites = finding.sites;
  if (sites.size() > 1 && sites[1].thread && !has_user_frame(sites[0]) && has_user_frame(sites[1]))
    std::swap(sites[0], sites[1]);
}

void name_launch(const Launch& launch, Finding& finding) {
  finding.kernel = launch.kernel.info.name;
  finding.launch = launch.shape;
}

void complete(const Launch& launch, Finding& finding) {
  blame_users_site(finding);
  name_launch(launch, finding);
  finding.arguments = describe_arguments(launch);
}

}  // namespace

void Reporter::begin_case() {
  reported_.clear();
  deferred_.clear();
  unseen_.clear();
  has_abandoned_a_launch_ = false;
}

bool Reporter::is_new(const Launch& launch, FindingKind kind, const Place& place) {
  // Only the host's call tells two uses of a library's kernel apart, so the runtime sees each launch's.
  const uint64_t launch_number = place.is_users ? 0 : launch.number;
  return launch.checks.has(kind) && reported_.insert(key_of(launch, kind, place) + launch_number).second;
}

void Reporter::report(const Launch& launch, Finding finding) {
  complete(launch, finding);
  held_.push_back(std::move(finding));
  ++findings_made_;
}

bool Reporter::may_defer(const Launch& launch, const Place& place, const Instruction& origin) const {
  const uint64_t key = key_of(launch, FindingKind::UninitializedRead, place);
  const auto [first, last] = deferred_.equal_range(&origin);
  // A later kernel that computes on with such a value adds nothing to the first one's finding.
  const auto explains = [&](const auto& entry) {
    return entry.second.key == key || entry.second.kernel != &launch.kernel;
  };
  return launch.checks.has(FindingKind::UninitializedRead) && !reported_.contains(key) &&
         std::none_of(first, last, explains);
}

void Reporter::defer(const Launch& launch, const Place& place, const Instruction& origin, Finding finding) {
  complete(launch, finding);
  if (options_.add_launch_site) options_.add_launch_site(finding);
  // The rest of a word that atomics have begun to fill may yet follow.
  if (!origin.memory.is_atomic || static_cast<AtomicMode>(origin.mode) < AtomicMode::And)
    unseen_.push_back(&origin);
  deferred_.emplace(&origin,
                    Deferred{&launch.kernel, key_of(launch, finding.kind, place), std::move(finding)});
}

void Reporter::pass_on_deferred(const Instruction* origin) {
  const auto [first, last] = deferred_.equal_range(origin);
  for (auto entry = first; entry != last; ++entry) {
    if (reported_.insert(entry->second.key).second) held_.push_back(entry->second.finding);
  }
  flush();
}

void Reporter::pass_on_unseen() {
  for (const Instruction* origin : std::exchange(unseen_, {})) pass_on_deferred(origin);
}

void Reporter::flush() {
  std::multimap<int, Finding> by_depth;
  for (Finding& finding : std::exchange(held_, {})) by_depth.emplace(depth_of(finding), std::move(finding));
  if (!options_.on_finding) return;
  for (auto& [depth, finding] : by_depth) options_.on_finding(std::move(finding));
}

bool Reporter::tolerate(const Launch& launch, std::string_view tolerance, FindingKind kind,
                        const Place& place, const Instruction& in) {
  if (!options_.checks.strict) count(launch, tolerance, kind, place, in);
  return !options_.checks.strict;
}

void Reporter::count(const Launch& launch, std::string_view tolerance, FindingKind kind, const Place& place,
                     const Instruction& in) {
  if (!options_.checks.has(kind) || !options_.on_tolerated ||
      !tolerated_.insert(key_of(launch, kind, place)).second)
    return;
  Finding finding = {.kind = kind, .sites = {{.stack = source_stack(in)}}, .label = std::string(tolerance)};
  name_launch(launch, finding);
  options_.on_tolerated(std::move(finding));
}

bool Reporter::accepts(const Launch& launch, Finding& finding) const {
  name_launch(launch, finding);
  return !launch.checks.has(finding.kind) || (options_.accepts && options_.accepts(finding));
}

void Reporter::fault(const Launch& launch, Finding finding, LaunchStatus status) {
  const bool survived = accepts(launch, finding);
  finding.survived = survived;
  if (launch.checks.has(finding.kind)) report(launch, std::move(finding));
  if (survived) return;
  // A caller that ignores the error may launch the kernel again, and must not find the fault forgotten.
  reported_.clear();
  unseen_.clear();
  throw LaunchFailure{status};
}

void Reporter::fail(const Launch& launch, Finding finding, LaunchStatus status) {
  // Going on would spend a whole budget on each later launch too.
  const bool is_slow = finding.unproven;
  const bool is_effect = launch.poison == Poison::Escaped && !is_slow;
  const bool goes_on = is_effect || (!is_slow && accepts(launch, finding));
  if (is_slow || (!is_effect && launch.checks.has(finding.kind))) report(launch, std::move(finding));
  unseen_.clear();
  has_abandoned_a_launch_ |= goes_on;
  throw LaunchFailure{goes_on ? LaunchStatus::Abandoned : status};
}

Site site_of(std::string role, const Launch& launch, uint64_t block, uint32_t thread, const Instruction& in,
             const Frame* frame) {
  Site site{std::move(role), source_stack(in),
            ThreadPosition{position_in(launch.shape.grid, block), position_in(launch.shape.block, thread)}};
  // A recursion shows each of its calls once, so that the way into it is not lost.
  std::set<const Instruction*> calls;
  for (; frame != nullptr && frame->caller != nullptr; frame = frame->caller) {
    if (calls.insert(frame->call).second)
      std::ranges::move(source_stack(*frame->call), std::back_inserter(site.stack));
  }
  return site;
}

Site site_of(std::string role, const Warp& warp, uint32_t lane, const Instruction& in) {
  return site_of(std::move(role), *warp.launch, warp.block->ordinal, warp.index * kWarpSize + lane, in,
                 frame_running(in, warp.frame));
}

void fail_at(std::string role, const Warp& warp, uint32_t lane, const Instruction& in, Finding finding,
             LaunchStatus status) {
  finding.sites = {site_of(std::move(role), warp, lane, in)};
  warp.launch->machine.reporter.fail(*warp.launch, std::move(finding), status);
}

std::string describe_lanes(LaneMask lanes) {
  std::string text = std::has_single_bit(lanes) ? "lane " : "lanes ";
  while (lanes != 0) {
    const uint32_t first = first_lane(lanes);
    const uint32_t count = std::countr_one(lanes >> first);
    lanes &= ~static_cast<LaneMask>(low_bits(first + count));
    text += count == 1 ? fmt::format("{}", first) : fmt::format("{}-{}", first, first + count - 1);
    if (lanes != 0) text += ", ";
  }
  return text;
}

std::string describe_place(const Site& site) {
  const SourceFrame& frame = *blamed_frame(site);
  if (frame.line == 0) return fmt::format("PTX line {}", frame.ptx_line);
  return fmt::format("{}:{}", frame.file, frame.line);
}

}  // namespace warpfuzz::checks
