#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpfuzz::ptx {

// clang-format off
enum class Type : uint8_t {
  Pred,
  B8, B16, B32, B64, B128,
  U8, U16, U32, U64,
  S8, S16, S32, S64,
  F16, F16x2, BF16, BF16x2, TF32, F32, F64,
};
// clang-format on

enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

/// `name` has no leading dot.
std::optional<Type> type_named(std::string_view name);
std::optional<Space> space_named(std::string_view name);

/// Returns the size in bytes, which is zero for a predicate.
uint32_t size_of(Type type);

constexpr bool is_signed(Type type) { return type >= Type::S8 && type <= Type::S64; }
constexpr bool is_float(Type type) { return type >= Type::F16; }
constexpr bool is_integer(Type type) { return type != Type::Pred && !is_float(type); }

}  // namespace warpfuzz::ptx
