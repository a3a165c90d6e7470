#include "backend/emulator/instructions/conversion.hpp"
#include "backend/emulator/instructions/lanewise.hpp"

namespace warpfuzz::emulator {
namespace {

using ptx::Type;

template <class To, class From>
To cast(From value) {
  return static_cast<To>(value);
}

/// Does what `for_integer` does, and takes the 8-bit types too.
template <class Pick>
Handler for_any_integer(Type type, Pick pick) {
  if (ptx::size_of(type) != 1) return for_integer(type, pick);
  return ptx::is_signed(type) ? pick.template operator()<int8_t>() : pick.template operator()<uint8_t>();
}

template <class To>
Handler integer_caster(Type from) {
  return for_any_integer(from, []<class From>() { return lanewise<cast<To, From>>(); });
}

template <class To>
uint32_t cut_to(uint64_t value) {
  return to_stored(static_cast<To>(value));
}

Handler between_integers(Type to, Type from) {
  if (ptx::size_of(to) == 8) return integer_caster<uint64_t>(from);
  if (ptx::size_of(to) == 4) return integer_caster<uint32_t>(from);
  if (ptx::size_of(from) == 8) return to == Type::U16 ? lanewise<cut_to<uint16_t>>() : nullptr;
  if (ptx::size_of(to) <= ptx::size_of(from)) return integer_caster<uint32_t>(to);
  return ptx::is_signed(from) && !ptx::is_signed(to) ? nullptr : integer_caster<uint32_t>(from);
}

template <Rounding Way, class T>
T to_whole(T value) {
  if constexpr (Way == Rounding::TowardZero) return std::trunc(value);
  if constexpr (Way == Rounding::Down) return std::floor(value);
  if constexpr (Way == Rounding::Up) return std::ceil(value);
  return std::nearbyint(value);
}

template <class Pick>
Handler for_rounding(Rounding rounding, Pick pick) {
  switch (rounding) {
    case Rounding::TowardZero: return pick.template operator()<Rounding::TowardZero>();
    case Rounding::Down: return pick.template operator()<Rounding::Down>();
    case Rounding::Up: return pick.template operator()<Rounding::Up>();
    default: return pick.template operator()<Rounding::NearestEven>();
  }
}

template <Rounding Way>
float to_whole_single(float value) {
  return canonical(to_whole<Way>(value));
}

/// To an integer type of at most 32 bits. It saturates, and a NaN gives zero.
template <Rounding Way>
void single_to_integer(Warp& warp, const Instruction& in, LaneMask lanes) {
  const Type to = std::bit_cast<Conversion>(in.mode).to;
  const auto largest = static_cast<double>(low_bits(8 * ptx::size_of(to) - (ptx::is_signed(to) ? 1 : 0)));
  const double least = ptx::is_signed(to) ? -largest - 1 : 0;
  const LaneReader<float> values(warp, in, 0);
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) {
    const double whole = to_whole<Way>(std::isnan(values[lane]) ? 0 : values[lane]);
    return low_word_of(std::min(std::max(whole, least), largest));
  });
}

Handler whole_converter(Type to, Rounding rounding) {
  if (to != Type::F32 && (!ptx::is_integer(to) || ptx::size_of(to) > 4)) return nullptr;
  return for_rounding(rounding, [&]<Rounding Way>() {
    return to == Type::F32 ? lanewise<to_whole_single<Way>>() : vectorised<single_to_integer<Way>>();
  });
}

float half_to_single(uint32_t bits) { return canonical(widen_half<Type::F16>(bits)); }

Handler from_single(Type to) {
  switch (to) {
    case Type::F64: return lanewise<cast<double, float>>();
    case Type::F16:
    case Type::F16x2: return lanewise<narrow_to_half<Type::F16>>();
    case Type::BF16:
    case Type::BF16x2: return lanewise<narrow_to_half<Type::BF16>>();
    default: return nullptr;
  }
}

Handler to_single(Type from) {
  switch (from) {
    case Type::F64: return lanewise<cast<float, double>>();
    case Type::F16: return lanewise<half_to_single>();
    case Type::BF16: return lanewise<widen_half<Type::BF16>>();
    default: return ptx::is_integer(from) ? integer_caster<float>(from) : nullptr;
  }
}

}  // namespace

Handler vector_converter(const Conversion& how) {
  if (ptx::is_integer(how.to) && ptx::is_integer(how.from))
    return how.flags == 0 ? between_integers(how.to, how.from) : nullptr;
  if (how.from == Type::F32) {
    if (how.to == Type::F32 && how.flags == Saturates) return lanewise<saturate<float>>();
    if (how.flags == ToWhole) return whole_converter(how.to, how.rounding);
    // A subnormal truncates to zero whether or not it is flushed first.
    if (how.flags == (ToWhole | Flushes) && how.rounding == Rounding::TowardZero)
      return whole_converter(how.to, how.rounding);
  }
  if (how.flags != 0 || how.rounding != Rounding::NearestEven) return nullptr;
  if (how.from == Type::F32) return from_single(how.to);
  if (how.to == Type::F32) return to_single(how.from);
  return how.to == Type::F64 && ptx::is_integer(how.from) ? integer_caster<double>(how.from) : nullptr;
}

}  // namespace warpfuzz::emulator
