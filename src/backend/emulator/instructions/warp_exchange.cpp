#include <algorithm>
#include <array>

#include "backend/emulator/execution/collective.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

/// Shuffles, votes and the other operations that pass values between the lanes of a warp. They do not order
/// memory.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// The lanes that each lane has met.
class Teams {
 public:
  Teams(const Warp& warp, const Instruction& in, const Meeting& meeting) {
    const LaneReader<uint32_t> masks(warp, in, 1);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      teams_[lane] = (masks[lane] | kLaneBit[lane]) & meeting.lanes;
  }
  LaneMask operator[](uint32_t lane) const { return teams_[lane]; }

 private:
  Lanes<LaneMask> teams_;
};

void clear_shadows(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (!warp.frame->shadow.any()) return;
  for (const Operand& result : in.all_results()) warp.frame->shadow.clear(result, lanes);
}

/// Gives results that are computed from all of a team's values the shadows of all. In a ballot, each value
/// has a bit of its own.
[[gnu::noinline]] void pool_shadows(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting,
                                    const Teams& teams, bool bitwise) {
  LaneMask unset = 0;
  for (const uint32_t lane : each_lane(meeting.marked))
    unset |= meeting.shadows[lane].unset != 0 ? kLaneBit[lane] : 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const LaneMask sources = teams[lane] & unset;
    if (sources == 0) continue;
    const Shadow& first = meeting.shadows[first_lane(sources)];
    const Shadow shadow{bitwise ? sources : ~uint64_t{0}, first.unset_from, first.unset_in, true};
    for (const Operand& result : in.all_results()) warp.frame->shadow.set(result, lane, shadow);
  }
}

void finish_pooled(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting,
                   const Teams& teams, bool bitwise = false) {
  clear_shadows(warp, in, lanes);
  if (meeting.marked != 0) pool_shadows(warp, in, lanes, meeting, teams, bitwise);
}

/// What comes from a lane that took no part is undefined, and is misuse if it has an effect.
[[gnu::noinline]] void shuffle_shadows(Warp& warp, const Instruction& in, LaneMask lanes,
                                       const Meeting& meeting, const Lanes<uint32_t>& sources,
                                       LaneMask undefined) {
  for (const uint32_t lane : each_lane(lanes)) {
    Shadow carried = has_lane(meeting.marked, sources[lane]) ? meeting.shadows[sources[lane]] : Shadow{};
    if (sources[lane] != lane) carried.terms = 0;
    warp.frame->shadow.set(in.results[0], lane,
                           has_lane(undefined, lane)
                               ? Shadow{.unset = ~uint64_t{0}, .unset_from = &in, .derived = true}
                               : carried);
  }
}

enum Direction : uint8_t { Up, Down, Butterfly, Index };

template <Direction Way>
void shuffle(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  const Teams teams(warp, in, meeting);
  const LaneReader<int32_t> operand(warp, in, 2);
  const LaneReader<int32_t> limits(warp, in, 3);
  Lanes<uint32_t> sources;
  LaneMask in_range = 0;
  LaneMask undefined = 0;
  for (uint32_t own = 0; own < kWarpSize; ++own) {
    const auto lane = static_cast<int32_t>(own);
    const int32_t step = operand[own] & 31;
    const int32_t segment = limits[own] >> 8 & 31;
    const int32_t limit = (lane & segment) | (limits[own] & 31 & ~segment);
    const int32_t source = Way == Up          ? lane - step
                           : Way == Down      ? lane + step
                           : Way == Butterfly ? lane ^ step
                                              : (lane & segment) | (step & ~segment);
    const LaneMask valid = (Way == Up ? source >= limit : source <= limit) ? kAllLanes : 0;
    sources[own] = own ^ ((own ^ source) & valid);
    in_range |= kLaneBit[own] & valid;
    undefined |= kLaneBit[own] & ((teams[own] >> sources[own] & 1) - 1);
  }
  undefined &= lanes;
  const uint32_t* values = meeting.values_as<uint32_t>();
  Lanes<uint32_t> shuffled;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) shuffled[lane] = values[sources[lane]];
  for (const uint32_t lane : each_lane(undefined)) shuffled[lane] = 0;
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return shuffled[lane]; });
  if (in.result_count > 1) warp.set_predicate(in.results[1], in_range, lanes);
  clear_shadows(warp, in, lanes);
  if ((meeting.marked | undefined) != 0) shuffle_shadows(warp, in, lanes, meeting, sources, undefined);
}

enum Vote : uint8_t { All, Any, Uniform, Ballot };

void vote(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  const Teams teams(warp, in, meeting);
  const LaneMask truth = meeting.truth;
  if (in.mode == Ballot) {
    write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return teams[lane] & truth; });
  } else {
    const LaneMask all = lanes_where([&](uint32_t lane) { return (teams[lane] & ~truth) == 0; });
    const LaneMask any = lanes_where([&](uint32_t lane) { return (teams[lane] & truth) != 0; });
    warp.set_predicate(in.results[0], in.mode == All ? all : in.mode == Any ? any : all | ~any, lanes);
  }
  finish_pooled(warp, in, lanes, meeting, teams, in.mode == Ballot);
}

/// `mode` is 1 for `match.all`.
template <class T>
void match(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  const Teams teams(warp, in, meeting);
  const T* values = meeting.values_as<T>();
  Lanes<LaneMask> alike{};
  for (const uint32_t lane : each_lane(lanes)) {
    alike[lane] = teams[lane] & lanes_where([&](uint32_t other) { return values[other] == values[lane]; });
  }
  const LaneMask unanimous = lanes_where([&](uint32_t lane) { return alike[lane] == teams[lane]; });
  write_lanes(warp, in.results[0], lanes,
              [&](uint32_t lane) { return in.mode == 0 || has_lane(unanimous, lane) ? alike[lane] : 0; });
  if (in.result_count > 1) warp.set_predicate(in.results[1], unanimous, lanes);
  finish_pooled(warp, in, lanes, meeting, teams);
}

enum Reduction : uint8_t {
  Sum,
  And,
  Or,
  Xor,
  Least,
  Greatest,
  SignedLeast,
  SignedGreatest,
  FloatLeast,
  FloatGreatest
};
/// These bits may be added to a reduction of floats.
constexpr uint32_t kOfMagnitudes = 16;
constexpr uint32_t kKeepsNan = 32;

uint32_t combine_floats(uint32_t reduction, uint32_t first, uint32_t second) {
  const uint32_t kept = (reduction & kOfMagnitudes) != 0 ? 0x7fffffff : ~0U;
  const auto a = std::bit_cast<float>(first & kept);
  const auto b = std::bit_cast<float>(second & kept);
  if ((reduction & kKeepsNan) != 0 && std::isunordered(a, b)) return to_stored(canonical(a + b));
  return to_stored(reduction % kOfMagnitudes == FloatLeast ? float_minimum(a, b) : float_maximum(a, b));
}

uint32_t combine(uint32_t reduction, uint32_t a, uint32_t b) {
  if (reduction >= FloatLeast) return combine_floats(reduction, a, b);
  switch (reduction) {
    case Sum: return a + b;
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Least: return std::min(a, b);
    case Greatest: return std::max(a, b);
    default: return (static_cast<int32_t>(a) < static_cast<int32_t>(b)) == (reduction == SignedLeast) ? a : b;
  }
}

void reduce(Warp& warp, const Instruction& in, LaneMask lanes, const Meeting& meeting) {
  const Teams teams(warp, in, meeting);
  const uint32_t* values = meeting.values_as<uint32_t>();
  Lanes<uint32_t> totals{};
  for (LaneMask rest = lanes; rest != 0;) {
    const LaneMask team = teams[first_lane(rest)];
    uint32_t total = values[first_lane(team)];
    if (in.mode >= FloatLeast) total = combine(in.mode, total, total);
    for (const uint32_t lane : each_lane(team & (team - 1))) total = combine(in.mode, total, values[lane]);
    for (const uint32_t lane : each_lane(team)) totals[lane] = total;
    rest &= ~team;
  }
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return totals[lane]; });
  finish_pooled(warp, in, lanes, meeting, teams);
}

void converge(Warp& /*warp*/, const Instruction& /*in*/, LaneMask /*lanes*/, const Meeting& /*meeting*/) {}

void read_active_mask(Warp& warp, const Instruction& in, LaneMask lanes) {
  write_lanes(warp, in.results[0], lanes, [&](uint32_t) { return lanes; });
}

/// The forms without `.sync`, from before Volta, take whichever lanes are there.
Operand member_mask(Decoder& d, size_t position) {
  if (d.take("sync")) return d.input(position, Type::B32);
  const Operand mask = d.temporary(Type::B32);
  d.emit(read_active_mask, {mask}, {});
  return mask;
}

/// A 32-bit result, perhaps with a predicate.
std::vector<Operand> value_and_predicate(Decoder& d) {
  const std::span<const ptx::Operand> parts = d.elements(0);
  if (parts.empty() || parts.size() > 2) Decoder::unsupported("its results");
  std::vector<Operand> results = {d.result(parts[0], Type::B32)};
  if (parts.size() > 1) results.push_back(d.result(parts[1], Type::Pred));
  return results;
}

void decode_shfl(Decoder& d) {
  const std::array<Conclusion, 4> conclusions = {vectorised<shuffle<Up>>(), vectorised<shuffle<Down>>(),
                                                 vectorised<shuffle<Butterfly>>(),
                                                 vectorised<shuffle<Index>>()};
  d.require_one_of({"b32"});
  emit_collective(d, conclusions.at(d.require_one_of({"up", "down", "bfly", "idx"})), value_and_predicate(d),
                  {d.input(1, Type::B32), member_mask(d, 4), d.input(2, Type::B32), d.input(3, Type::B32)});
}

void decode_vote(Decoder& d) {
  const uint32_t kind = d.require_one_of({"all", "any", "uni", "ballot"});
  d.require_one_of({kind == Ballot ? "b32" : "pred"});
  emit_collective(d, vectorised<vote>(), {d.result(0, kind == Ballot ? Type::B32 : Type::Pred)},
                  {d.input(1, Type::Pred), member_mask(d, 2)})
      .mode(kind);
}

void decode_match(Decoder& d) {
  const bool wide = d.require_one_of({"b32", "b64"}) == 1;
  emit_collective(d, wide ? vectorised<match<uint64_t>>() : vectorised<match<uint32_t>>(),
                  value_and_predicate(d), {d.input(1, wide ? Type::B64 : Type::B32), member_mask(d, 2)})
      .mode(d.require_one_of({"any", "all"}));
}

void decode_redux(Decoder& d) {
  uint32_t reduction = d.require_one_of({"add", "and", "or", "xor", "min", "max"});
  if (reduction >= Least && d.take("f32")) {
    reduction += FloatLeast - Least + (d.take("abs") ? kOfMagnitudes : 0) + (d.take("NaN") ? kKeepsNan : 0);
  } else if (d.require_one_of({"s32", "u32", "b32"}) == 0 && reduction >= Least) {
    reduction += SignedLeast - Least;
  }
  emit_collective(d, reduce, {d.result(0, Type::B32)}, {d.input(1, Type::B32), member_mask(d, 2)})
      .mode(reduction);
}

void decode_activemask(Decoder& d) {
  d.require_one_of({"b32"});
  d.emit(read_active_mask, {d.result(0, Type::B32)}, {});
}

}  // namespace

IrInstruction& emit_collective(Decoder& d, Conclusion conclusion, std::vector<Operand> results,
                               std::vector<Operand> inputs) {
  return d.emit(collective_handler(), std::move(results), std::move(inputs))
      .immediate(reinterpret_cast<uintptr_t>(conclusion))
      .flow(Flow::Exchanges)
      .may_block();
}

void emit_convergence(Decoder& d) {
  emit_collective(d, converge, {}, {kTrue, d.constant(kAllLanes, Type::B32)}).mode(d.statement());
}

OpcodeTable warp_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"shfl", decode_shfl},
      {"vote", decode_vote},
      {"match", decode_match},
      {"redux", decode_redux},
      {"activemask", decode_activemask},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
