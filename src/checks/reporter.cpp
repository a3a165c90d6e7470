#include "checks/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/library_headers.hpp"
#include "emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr size_t kMaxFrames = 32;

bool has_user_frame(const Site& site) { return !is_library_header(blamed_frame(site)->file); }

}  // namespace

void Reporter::begin_case() {
  instructions_.clear();
  lines_.clear();
}

bool Reporter::is_new(FindingKind kind, const Instruction& blamed) {
  return options_.checks.has(kind) && instructions_.emplace(kind, &blamed).second;
}

void Reporter::report(const Launch& launch, Finding finding) {
  // Under -G toolkit functions are not inlined, and who called one is known only while it runs.
  std::vector<Site>& sites = finding.sites;
  if (sites.size() > 1 && sites[1].thread && !has_user_frame(sites[0]) && has_user_frame(sites[1]))
    std::swap(sites[0], sites[1]);
  const SourceFrame& frame = *blamed_frame(sites.front());
  const bool has_line = frame.line != 0;
  if (!lines_
           .emplace(finding.kind, has_line ? frame.file : frame.function,
                    has_line ? frame.line : frame.ptx_line)
           .second) {
    return;
  }
  finding.kernel = launch.kernel.info.name;
  finding.launch = launch.shape;
  held_.push_back(std::move(finding));
}

void Reporter::flush() {
  std::multimap<int, Finding> by_depth;
  for (Finding& finding : std::exchange(held_, {})) {
    const int depth = finding.kind == FindingKind::SyncMisuse ? 0
                      : finding.kind == FindingKind::DataRace ? 1
                                                              : 2;
    by_depth.emplace(depth, std::move(finding));
  }
  if (!options_.on_finding) return;
  for (auto& [depth, finding] : by_depth) options_.on_finding(std::move(finding));
}

void Reporter::fail(const Launch& launch, Finding finding, LaunchStatus status) {
  report(launch, std::move(finding));
  throw LaunchFailure{status};
}

Site site_of(std::string role, const Launch& launch, uint64_t block, uint32_t thread, const Instruction& in,
             const Frame* frame) {
  Site site{std::move(role), source_stack(in),
            ThreadPosition{position_in(launch.shape.grid, block), position_in(launch.shape.block, thread)}};
  for (; frame != nullptr && frame->caller != nullptr && site.stack.size() < kMaxFrames;
       frame = frame->caller) {
    std::ranges::move(source_stack(*frame->call), std::back_inserter(site.stack));
  }
  return site;
}

Site site_of(std::string role, const Warp& warp, uint32_t lane, const Instruction& in) {
  const Frame* frame = warp.frame;
  while (frame != nullptr && frame->function != in.function) frame = frame->caller;
  return site_of(std::move(role), *warp.launch, warp.block->ordinal, warp.index * kWarpSize + lane, in,
                 frame);
}

void fail_at(std::string role, const Warp& warp, uint32_t lane, const Instruction& in, Finding finding,
             LaunchStatus status) {
  finding.sites = {site_of(std::move(role), warp, lane, in)};
  warp.launch->machine.reporter.fail(*warp.launch, std::move(finding), status);
}

bool is_toolkits_own(const Launch& launch, const Finding& finding) {
  const auto is_users = [](const Site& site) { return site.thread && has_user_frame(site); };
  return is_library_header(launch.kernel.info.location.file) && std::ranges::none_of(finding.sites, is_users);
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
