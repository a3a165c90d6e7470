#pragma once

#include <bit>
#include <utility>

#include "backend/emulator/execution/warp.hpp"
#include "backend/emulator/vectorised.hpp"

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

/// Copies in the widest pieces, which `memcpy` would halve. That lets `from` stay in the processor's
/// registers.
template <class T>
void copy_register(T* to, const T* from) {
  using Piece [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = uint32_t;
#pragma GCC unroll 8
  for (size_t piece = 0; piece < sizeof(Lanes<T>) / sizeof(Piece); ++piece)
    reinterpret_cast<Piece*>(to)[piece] = reinterpret_cast<const Piece*>(from)[piece];
}

/// Copies `lanes` of `from` to `to`.
template <class T>
void blend(T* __restrict to, const T* __restrict from, LaneMask lanes) {
#pragma GCC unroll 8
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const T bit = kLaneBitAs<T>[lane];
    to[lane] ^= (to[lane] ^ from[lane]) & ((T{lanes} & bit) == bit ? ~T{0} : 0);
  }
}

/// Sets `lanes` of a result to `compute(lane)`, which is evaluated for all 32 and may read the result's own
/// lane.
template <class Compute>
void write_lanes(const Warp& warp, const Operand& result, LaneMask lanes, Compute compute) {
  using T = decltype(compute(0));
  if constexpr (std::is_same_v<T, bool>) {
    warp.set_predicate(result, lanes_where(compute), lanes);
  } else {
    Lanes<Stored<T>> computed;
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) computed[lane] = to_stored(compute(lane));
    Stored<T>* const destination = warp.values<T>(result);
    // Lanes that have left the frame do not mind what their registers hold.
    if (lanes != warp.frame->lanes) [[unlikely]] {
      return blend(destination, computed.data(), lanes);
    }
    copy_register(destination, computed.data());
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
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask truth = 0;
      for (const uint32_t lane : each_lane(lanes)) truth |= compute(lane) ? kLaneBit[lane] : 0;
      warp.set_predicate(in.results[0], truth, lanes);
    } else {
      Stored<Result>* const results = warp.values<Result>(in.results[0]);
      for (const uint32_t lane : each_lane(lanes)) results[lane] = to_stored(compute(lane));
    }
  }
};

/// Applies an operation to all lanes with vector code, so `Operation` must tolerate whatever the inactive
/// lanes hold.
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
