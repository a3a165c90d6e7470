#include "reports/missing_barriers.hpp"

#include <algorithm>

#include "model/function_names.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

/// The size stands before the name, which is in quotes.
std::string without_size(std::string memory) {
  const auto name = std::ranges::find(memory, '\'');
  memory.erase(std::remove_if(memory.begin(), name, [](char c) { return c >= '0' && c <= '9'; }), name);
  return memory;
}

bool share_memory(const Finding& one, const Finding& other) {
  return without_size(one.memory) == without_size(other.memory);
}

bool is_same_line(const SourceFrame* one, const SourceFrame* other) {
  return one->line == other->line &&
         (one->line != 0 ? one->file == other->file : one->ptx_line == other->ptx_line);
}

bool share_a_path(const Site& one, const Site& other) {
  return std::ranges::equal(call_path_of(one), call_path_of(other), is_same_line);
}

bool share_kernel(const Finding& one, const Finding& other) {
  return plain_function_name(one.kernel) == plain_function_name(other.kernel);
}

bool is_within_a_block(const Finding& race) {
  return race.sites[0].thread->block == race.sites[1].thread->block;
}

bool is_race_with_gap(const Finding& finding) {
  const auto is_whole = [](const Site& site) { return site.thread && !site.stack.empty(); };
  return finding.gap && finding.sites.size() >= 2 && is_whole(finding.sites[0]) && is_whole(finding.sites[1]);
}

/// Two tiles are stored and then read, with no barrier between. Between blocks no barrier is at hand, so
/// races on different memory there are different mistakes.
bool gaps_overlap(const Finding& one, const Finding& other) {
  const BarrierGap& a = *one.gap;
  const BarrierGap& b = *other.gap;
  return a.function == b.function && a.holds_barrier == b.holds_barrier &&
         std::max(a.first_line, b.first_line) < std::min(a.last_line, b.last_line) &&
         ((is_within_a_block(one) && is_within_a_block(other)) || share_memory(one, other));
}

/// A loop that lacks its barrier also makes a store race with itself, and with the stores beside it.
bool is_side_effect(const Finding& race, const Finding& cause) {
  if (race.gap->first_line != race.gap->last_line && !race.sites[1].role.ends_with("write")) return false;
  const auto is_its_site = [&](const Site& site) {
    return share_a_path(site, cause.sites[0]) || share_a_path(site, cause.sites[1]);
  };
  return share_kernel(race, cause) && share_memory(race, cause) &&
         (is_its_site(race.sites[0]) || is_its_site(race.sites[1]));
}

/// An exchange through shared memory that has lost one of its barriers races at each of its uses. A setter
/// has no barriers, so its callers are to blame, each for itself.
bool share_a_faulty_helper(const Finding& one, const Finding& other) {
  return (one.gap->in_collective || other.gap->in_collective) && call_path_of(one.sites[0]).size() > 1 &&
         is_same_line(blamed_frame(one), blamed_frame(other)) && share_memory(one, other);
}

bool is_unset_read_in_kernel_of(const Finding& read, const Finding& race) {
  return read.kind == FindingKind::UninitializedRead && !read.sites.empty() && share_kernel(read, race);
}

bool is_racing_read(const Finding& read, const Finding& race) {
  return is_unset_read_in_kernel_of(read, race) && share_a_path(read.sites[0], race.sites[1]);
}

/// A location remembers only a few of its readers, so not every early read is also seen to race.
bool is_read_within_gap(const Finding& read, const Finding& race) {
  const BarrierGap& gap = *race.gap;
  const auto is_within = [&](const SourceFrame& frame) {
    const uint32_t line = frame.line != 0 ? frame.line : frame.ptx_line;
    return line > gap.first_line && line <= gap.last_line &&
           plain_function_name(frame.function) == gap.function;
  };
  return is_unset_read_in_kernel_of(read, race) && !gap.holds_barrier &&
         read.message.starts_with("shared memory") && race.memory.find("shared") != std::string::npos &&
         std::ranges::any_of(read.sites[0].stack, is_within);
}

}  // namespace

bool lack_one_barrier(const Finding& race, const Finding& other) {
  if (!is_race_with_gap(race)) return false;
  if (!is_race_with_gap(other)) return is_racing_read(other, race) || is_read_within_gap(other, race);
  return gaps_overlap(race, other) || is_side_effect(race, other) || is_side_effect(other, race) ||
         share_a_faulty_helper(race, other);
}

bool is_another_view(const Finding& race, const Finding& other) {
  return lack_one_barrier(race, other) &&
         (other.gap ? share_kernel(race, other) && share_memory(race, other) : is_racing_read(other, race));
}

}  // namespace warpfuzz
