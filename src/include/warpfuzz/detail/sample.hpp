#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "warpfuzz/case.hpp"

/// What rapidcheck.hpp needs of the engine.
namespace warpfuzz::detail {

/// The choices of one run of a generator: a node in a tree of ever simpler ones. It never changes.
class Sample {
 public:
  using Generator = std::function<void(Case&)>;
  /// Each call gives the next simpler sample, until there are no more. A copy goes on from the same place.
  using Children = std::function<std::optional<Sample>()>;

  /// Runs the generator from a seed, and returns nothing if it rejects the case. Seed zero gives the simplest
  /// sample.
  static std::optional<Sample> draw(const Generator& generator, uint64_t seed);

  /// Runs the generator on the choices, and returns its description of the input if that is wanted.
  std::string replay(const Generator& generator, bool describe) const;
  Children children(const Generator& generator) const;

 private:
  struct State;
  explicit Sample(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace warpfuzz::detail
