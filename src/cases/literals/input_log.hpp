#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/literals.hpp"

/// A case tells the supervisor about its inputs through its trace. These functions encode and decode that.
namespace warpfuzz {

/// An input with more values than this is recorded without them.
inline constexpr size_t kMaxRecordedValues = 20'000;

/// What became of one of the user's files when a generator asked for data.
struct FitEvent {
  enum class Type : uint8_t {
    Taken,
    Altered,     ///< Some values are not as given.
    OverALimit,  ///< It is larger than what the property draws.
    Generated,   ///< No file was left for an array, which can do without.
    // The rest are misfits, which end the case. They are listed in the order in which they are checked.
    Missing,
    WrongKind,
    WrongShape,
    TooLarge,
    TooWide,
    WrongValues,
  };

  Type type = Type::Taken;
  uint32_t input = 0;  ///< The file's index, where the event is about one.
  /// How much the property could have taken: elements for `WrongShape`, and bits for `TooWide`.
  uint64_t room = 0;
  std::string label;
  std::string text;

  bool is_misfit() const { return type >= Type::Missing; }
};

std::string encode_fit_event(const FitEvent& event);
std::vector<FitEvent> decode_fit_events(std::string_view bytes);

/// If `too_large`, only the kind and shape are kept.
std::string encode_named_input(std::string_view name, const Literal& data, bool too_large);
/// Numbers that were recorded under one name become one input.
std::vector<NamedInput> decode_named_inputs(std::string_view bytes);

}  // namespace warpfuzz
