#pragma once

#include <bit>
#include <utility>

#include "emulator/execution/warp.hpp"
#include "emulator/vectorised.hpp"

/// Makes a handler out of a function of one lane's inputs. A `bool` is a predicate, and a last parameter of
/// type `Mode<T>` gets `Instruction::mode`.
namespace warpfuzz::emulator {

template <class T = uint32_t>
struct Mode {
  T value;
};

template <class T>
class LaneReader {
 public:
  LaneReader(const Warp& warp, const Instruction& in, size_t input)
      : values_(warp.values<T>(in.inputs[input])) {}
  T operator[](uint32_t lane) const { return from_stored<T>(values_[lane]); }

 private:
  const Stored<T>* values_;
};

template <>
class LaneReader<bool> {
 public:
  LaneReader(const Warp& warp, const Instruction& in, size_t input)
      : truth_(warp.predicate(in.inputs[input])) {}
  bool operator[](uint32_t lane) const { return has_lane(truth_, lane); }

 private:
  LaneMask truth_;
};

template <class T>
class LaneReader<Mode<T>> {
 public:
  LaneReader(const Warp& /*warp*/, const Instruction& in, size_t /*input*/)
      : mode_{std::bit_cast<T>(in.mode)} {}
  Mode<T> operator[](uint32_t /*lane*/) const { return mode_; }

 private:
  Mode<T> mode_;
};

/// Copies `lanes` of `from` to `to`.
void blend(uint32_t* to, const uint32_t* from, LaneMask lanes);
void blend(uint64_t* to, const uint64_t* from, LaneMask lanes);

/// Sets `lanes` of a result to `compute(lane)`, which is evaluated for all 32 and may read the result's own
/// lane.
template <class Compute>
void write_lanes(const Warp& warp, const Operand& result, LaneMask lanes, Compute compute) {
  using T = decltype(compute(0));
  if constexpr (std::is_same_v<T, bool>) {
    warp.set_predicate(result, lanes_where(compute), lanes);
  } else {
    // Lanes that have left the frame do not mind what their registers hold.
    const bool whole = lanes == warp.frame->lanes;
    Lanes<Stored<T>> partial;
    Stored<T>* const destination = warp.values<T>(result);
    Stored<T>* const out = whole ? destination : partial.data();
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#pragma GCC unroll 8
#endif
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) out[lane] = to_stored(compute(lane));
    if (!whole) blend(destination, out, lanes);
  }
}

template <auto Operation>
struct Lanewise;

template <class Result, class... Inputs, Result (*Operation)(Inputs...)>
struct Lanewise<Operation> {
  template <size_t... Index>
  static auto bind_inputs(const Warp& warp, const Instruction& in, std::index_sequence<Index...> /*inputs*/) {
    return [... readers = LaneReader<Inputs>(warp, in, Index)](uint32_t lane) {
      return Operation(readers[lane]...);
    };
  }

  static void all(Warp& warp, const Instruction& in, LaneMask lanes) {
    write_lanes(warp, in.results[0], lanes, bind_inputs(warp, in, std::index_sequence_for<Inputs...>()));
  }

  static void each(Warp& warp, const Instruction& in, LaneMask lanes) {
    const auto compute = bind_inputs(warp, in, std::index_sequence_for<Inputs...>());
    for (const uint32_t lane : each_lane(lanes))
      warp.set_value(in.results[0], lane, to_stored(compute(lane)));
  }
};

/// With vector code. `Operation` must tolerate whatever the inactive lanes hold.
template <auto Operation>
Handler lanewise() {
  return vectorised<&Lanewise<Operation>::all>();
}

/// One active lane after another, for what is rare or does not vectorise.
template <auto Operation>
Handler scalar() {
  return &Lanewise<Operation>::each;
}

/// `pick.operator()<T>()` for the C++ type of an integer type of 16 bits or more, else null.
template <class Pick>
Handler for_integer(ptx::Type type, Pick pick) {
  const bool is_signed = ptx::is_signed(type);
  switch (ptx::is_integer(type) ? ptx::size_of(type) : 0) {
    case 2: return is_signed ? pick.template operator()<int16_t>() : pick.template operator()<uint16_t>();
    case 4: return is_signed ? pick.template operator()<int32_t>() : pick.template operator()<uint32_t>();
    case 8: return is_signed ? pick.template operator()<int64_t>() : pick.template operator()<uint64_t>();
    default: return nullptr;
  }
}

/// As `for_integer`, for operations that depend on nothing but how the type is stored.
template <class Pick>
Handler for_storage(ptx::Type type, Pick pick) {
  if (type == ptx::Type::Pred) return nullptr;
  return ptx::size_of(type) == 8 ? pick.template operator()<uint64_t>()
                                 : pick.template operator()<uint32_t>();
}

}  // namespace warpfuzz::emulator
