#include "warpfuzz/huge.hpp"

#include <fmt/core.h>

#include <array>

#include "cases/recorder.hpp"
#include "device/control.hpp"
#include "support/errors.hpp"
#include "warpfuzz/dimensions.hpp"

namespace warpfuzz {
namespace {

constexpr double kShareOfHugeCases = 1.0 / 64;

/// Gives a size whose last steps lie at or past an offset where 32 bits run out, in elements or in bytes.
int64_t sample_huge_size(Rng& rng, const HugeLimits& limits) {
  constexpr std::array kBits = {31, 31, 31, 32, 32, 30, 29};
  const int64_t boundary = int64_t{1} << kBits.at(rng.below(kBits.size()));
  const std::array beyond = {int64_t{0}, int64_t{1}, rng.between(2, 4 * limits.tile),
                             rng.between(2, 100'000 / limits.unit + 2)};
  return boundary / limits.unit + beyond.at(rng.below(beyond.size()));
}

}  // namespace

int64_t draw_huge_dimension(Case& c, std::string_view label, int64_t min, int64_t max,
                            const HugeLimits& limits) {
  if (limits.unit < 0 || limits.tile < 1)
    throw Refusal(
        fmt::format("the dimension '{}' needs a unit that is not negative, and a positive tile", label));
  const int64_t most = limits.unit == 0 ? max : limits.max_elements / limits.unit;
  // A card would really fill and compute all of it.
  const Capabilities* backend = device::open_backend();
  const bool is_on_card = backend != nullptr && backend->runs_unattended;
  const double share = is_on_card || !c.recorder().affords_huge() ? 0 : kShareOfHugeCases;
  int64_t size = 0;
  {
    const Span span(c, label, Span::Voice::Quiet);
    const bool is_huge = c.boolean("huge", share) && most > max;
    size = is_huge ? c.integer("size", max + 1, most, [&](Rng& rng) { return sample_huge_size(rng, limits); })
                   : draw_dimension(c, "size", min, max, limits.tile);
    if (is_huge) {
      c.recorder().note_huge();
      device::make_case_huge();
    }
  }
  c.note(label, " = ", size);
  return size;
}

}  // namespace warpfuzz
