#pragma once

#include <rapidcheck.h>

#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include "warpfuzz/detail/sample.hpp"
#include "warpfuzz/in_process.hpp"

/// This header is for an existing RapidCheck suite, which links its own RapidCheck and
/// `warpfuzz::in_process`.
namespace warpfuzz {

/// A value that a counterexample shows by its generator's description.
template <typename T>
struct Described {
  T value;
  std::string description;

  friend std::ostream& operator<<(std::ostream& out, const Described& self) {
    return out << self.description;
  }
};

namespace detail {

inline Sample draw_sample(const Sample::Generator& generator, rc::Random random, int size) {
  constexpr int kMaxAttempts = 1000;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    const uint64_t seed = size == 0 && attempt == 0 ? 0 : random.next() | 1;
    if (std::optional<Sample> sample = Sample::draw(generator, seed)) return *sample;
  }
  throw rc::GenerationFailure("a warpfuzz generator rejected " + std::to_string(kMaxAttempts) +
                              " cases in a row");
}

inline rc::Shrinkable<Sample> shrinkable_of(const Sample::Generator& generator, const Sample& sample) {
  return rc::shrinkable::lambda(
      [sample] { return sample; },
      [generator, sample] {
        return rc::Seq<rc::Shrinkable<Sample>>(
            [generator, next = sample.children(generator)]() -> rc::Maybe<rc::Shrinkable<Sample>> {
              const std::optional<Sample> child = next();
              if (!child) return rc::Nothing;
              return shrinkable_of(generator, *child);
            });
      });
}

template <typename Generator, typename T = std::decay_t<std::invoke_result_t<const Generator&, Case&>>>
rc::Gen<Described<T>> gen_of(Generator generator, bool describe) {
  rc::Gen<Sample> samples = [run = Sample::Generator(generator)](const rc::Random& random, int size) {
    return shrinkable_of(run, draw_sample(run, random, size));
  };
  return rc::gen::map(std::move(samples), [generator, describe](const Sample& sample) {
    std::optional<T> value;
    std::string description = sample.replay([&](Case& c) { value.emplace(generator(c)); }, describe);
    return Described<T>{std::move(*value), std::move(description)};
  });
}

}  // namespace detail

/// The `rc::Gen<T>` of a generator, `T generator(Case&)`, which is copied and must make no CUDA call. It
/// shrinks by warpfuzz's passes. Size 0 gives the simplest value, and all other sizes are alike.
template <typename Generator>
auto gen(Generator generator) {
  return rc::gen::map(detail::gen_of(std::move(generator), false),
                      [](auto&& described) { return std::move(described.value); });
}

/// Makes an `rc::Gen<Described<T>>` in the same way. It is for a `T` that is too large to print, or that
/// RapidCheck cannot print.
template <typename Generator>
auto described_gen(Generator generator) {
  return detail::gen_of(std::move(generator), true);
}

/// Calls `check_launches` on a generated schedule, from within a RapidCheck property. A finding fails the
/// property.
template <typename Body>
void rc_check_launches(const Body& body, CheckOptions options = {}) {
  using rc::detail::CaseResult;
  options.schedule = *gen([](Case& c) { return static_cast<uint32_t>(c.seed("schedule")); }).as("schedule");
  const CheckResult checked = check_launches(body, options);
  if (!checked.passed()) throw CaseResult(CaseResult::Type::Failure, checked.text());
  if (checked.rejected != 0) throw CaseResult(CaseResult::Type::Discard, "rejected by a precondition");
}

}  // namespace warpfuzz
