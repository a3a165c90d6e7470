#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cases/script.hpp"
#include "model/coverage.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// Changes bytes in place, as a byte-level fuzzer would, and keeps them within `max_size`.
using ByteMutator = void (*)(std::string& bytes, size_t max_size);

/// Makes new scripts from recorded choices. It need not keep them valid, since generators make a valid input
/// of any script.
class Mutator {
 public:
  Mutator(uint64_t seed, ByteMutator mutate_bytes) : rng_(seed), mutate_bytes_(mutate_bytes) {}

  /// `comparisons` are those that the device made when `parent` ran.
  Script mutate(const Choices& parent, std::span<const Comparison> comparisons);
  /// Returns `parent` with one span or value replaced by one of the same label from `donor`.
  Script cross(const Choices& parent, const Choices& donor);
  /// Returns a mutation that is hardly larger than `parent`.
  Script mutate_frugally(const Choices& parent, std::span<const Comparison> comparisons);
  /// Makes a script of edited choices.
  Script finish(Choices choices);

 private:
  size_t pick(const Choices& choices);
  void edit(Choices& choices);
  void edit_span(Choices& choices, size_t position);
  void edit_integer(Choice& choice, const Choice& other);
  void edit_bytes(Choice& choice);
  void edit_real(Choice& choice);
  uint64_t mutate_word(uint64_t word, size_t size);
  bool satisfy(Choices& choices, const Comparison& comparison);

  Rng rng_;
  ByteMutator mutate_bytes_;
};

}  // namespace warpfuzz
