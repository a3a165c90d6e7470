#include "backend/emulator/execution/collective.hpp"

#include <cstring>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {
namespace {

using Shadows = std::array<Shadow, kWarpSize>;

Conclusion conclusion_of(const Instruction& in) { return reinterpret_cast<Conclusion>(in.immediate); }

bool same_kind(const Instruction& one, const Instruction& other) {
  return one.immediate == other.immediate && one.mode == other.mode;
}

void gather_shadows(const Warp& warp, const Operand& value, LaneMask lanes, Shadows& shadows,
                    Meeting& meeting) {
  const LaneMask marked = warp.frame->shadow.marked(value) & lanes;
  for (const uint32_t lane : each_lane(marked)) shadows[lane] = warp.frame->shadow.get(value, lane);
  meeting.marked |= marked;
  meeting.shadows = shadows.data();
}

/// The usual way to divide a warp: into segments of one width, each of which is all there.
bool are_whole_segments(const Warp& warp, const uint32_t* masks, LaneMask lanes) {
  const uint32_t width = std::popcount(masks[first_lane(lanes)]);
  if (!std::has_single_bit(width)) return false;
  const auto segment = static_cast<LaneMask>(low_bits(width));
  const LaneMask absent = warp.live & ~lanes;
  return (lanes & lanes_where([&](uint32_t lane) {
            return ((masks[lane] ^ segment << (lane & ~(width - 1))) | (masks[lane] & absent)) != 0;
          })) == 0;
}

/// Whether `lanes` name just each other, in teams whose members all give the same mask.
bool all_have_met(const Warp& warp, const uint32_t* masks, LaneMask lanes) {
  const LaneMask first = masks[first_lane(lanes)];
  const LaneMask agreeing = lanes_where([&](uint32_t lane) { return masks[lane] == first; });
  if ((lanes & ~agreeing) == 0) return (first & warp.live) == lanes;
  if (are_whole_segments(warp, masks, lanes)) return true;
  LaneMask wrong = 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const LaneMask members = (masks[lane] & warp.live) | kLaneBit[lane];
    wrong |= (members & ~lanes) | (kLaneBit[lane] & ~masks[lane]);
    wrong |= (masks[first_lane(members)] ^ masks[lane]) | (masks[last_lane(members)] ^ masks[lane]);
  }
  return wrong == 0;
}

[[gnu::noinline]] void conclude_with_shadows(Warp& warp, const Instruction& in, LaneMask lanes,
                                             Meeting meeting) {
  Shadows shadows;
  gather_shadows(warp, in.inputs[0], lanes, shadows, meeting);
  conclusion_of(in)(warp, in, lanes, meeting);
}

[[gnu::noinline]] void wait_for_members(Warp& warp, const Instruction& in, LaneMask lanes) {
  hooks::on_uneven_masks(warp, in, lanes);
  warp.park(Wait::Collective);
  release_collectives(warp);
}

void meet(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (!all_have_met(warp, warp.values<uint32_t>(in.inputs[1]), lanes))
    return wait_for_members(warp, in, lanes);
  const Operand& value = in.inputs[0];
  const Meeting meeting{lanes, reinterpret_cast<const std::byte*>(warp.values<uint32_t>(value)),
                        warp.predicate(value)};
  if ((warp.frame->shadow.marked(value) & lanes) != 0) return conclude_with_shadows(warp, in, lanes, meeting);
  conclusion_of(in)(warp, in, lanes, meeting);
}

bool waits_in_kind(const LaneGroup& group, const Instruction& kind) {
  return group.wait == Wait::Collective && same_kind(group.waiting_in(), kind);
}

/// The lanes that wait in one kind of collective and whose whole team does too.
LaneMask complete_teams(Warp& warp, const Instruction& kind) {
  Lanes<LaneMask> masks{};
  LaneMask waiting = 0;
  for (const LaneGroup& group : warp.parked) {
    if (!waits_in_kind(group, kind)) continue;
    warp.bind(*group.frame);
    const uint32_t* given = warp.values<uint32_t>(group.waiting_in().inputs[1]);
    for (const uint32_t lane : each_lane(group.lanes)) masks[lane] = given[lane];
    waiting |= group.lanes;
  }
  LaneMask complete = 0;
  for (LaneMask rest = waiting; rest != 0;) {
    const LaneMask mask = masks[first_lane(rest)];
    const LaneMask team = waiting & lanes_where([&](uint32_t lane) { return masks[lane] == mask; });
    if ((mask & warp.live & ~team) == 0) complete |= team;
    rest &= ~team;
  }
  return complete;
}

void conclude_teams(Warp& warp, const Instruction& kind, LaneMask complete) {
  Lanes<uint64_t> values{};
  Shadows shadows;
  Meeting meeting{complete, reinterpret_cast<const std::byte*>(values.data())};
  for (const LaneGroup& group : warp.parked) {
    if ((group.lanes & complete) == 0) continue;
    warp.bind(*group.frame);
    const Operand& value = group.waiting_in().inputs[0];
    const size_t width = kind.inputs[0].is_wide() ? 8 : 4;
    for (const uint32_t lane : each_lane(group.lanes & complete)) {
      const uint64_t bits = warp.value(value, lane);
      std::memcpy(reinterpret_cast<std::byte*>(values.data()) + lane * width, &bits, width);
      meeting.truth |= bits != 0 ? kLaneBit[lane] : 0;
    }
    gather_shadows(warp, value, group.lanes & complete, shadows, meeting);
  }
  for (size_t index = 0, count = warp.parked.size(); index < count; ++index) {
    const LaneGroup group = warp.parked[index];
    if ((group.lanes & complete) == 0) continue;
    warp.bind(*group.frame);
    conclusion_of(kind)(warp, group.waiting_in(), group.lanes & complete, meeting);
    warp.parked[index].lanes &= ~complete;
    warp.parked.push_back({group.frame, group.next, group.lanes & complete});
  }
  std::erase_if(warp.parked, [](const LaneGroup& group) { return group.lanes == 0; });
}

}  // namespace

Handler collective_handler() { return vectorised<meet>(); }

void release_collectives(Warp& warp) {
  for (size_t index = 0; index < warp.parked.size();) {
    const LaneGroup& group = warp.parked[index++];
    if (group.wait != Wait::Collective) continue;
    const Instruction& kind = group.waiting_in();
    if (const LaneMask complete = complete_teams(warp, kind)) {
      conclude_teams(warp, kind, complete);
      index = 0;
    }
  }
}

}  // namespace warpfuzz::emulator
