#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "model/coverage.hpp"

namespace warpfuzz {

/// A `MutationRequest` holds what libFuzzer wants a new input made from.
struct MutationRequest {
  std::string_view parent;
  std::string_view donor;  ///< This is empty unless libFuzzer asks for a crossover.
  size_t max_size = 0;     ///< A longer answer is cut.
  uint64_t seed = 0;
};

using InputMaker = std::function<std::string(const MutationRequest&)>;

/// Makes the edges libFuzzer's counters, and `make_input` its mutator. Call it once, before libFuzzer starts.
void connect_libfuzzer(Coverage& coverage, InputMaker make_input);

/// Gives libFuzzer the operands that differed, and counts the others as edges.
void feed_comparisons(Coverage& coverage);

/// Applies libFuzzer's own mutations, in the form of a `ByteMutator`.
void mutate_with_libfuzzer(std::string& bytes, size_t max_size);

inline std::string_view view_of(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace warpfuzz
