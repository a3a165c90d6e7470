#include "cli/values.hpp"
#include "harness.hpp"
#include "harness/mutation/line_selection.hpp"
#include "reports/suppressions.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

Finding race_in(std::string_view kernel) {
  Finding finding{.kind = FindingKind::DataRace, .kernel = std::string(kernel)};
  finding.sites.emplace_back().stack.push_back({.file = "/project/kernels/sum.cu", .line = 7});
  return finding;
}

void parse_values(std::string_view text) {
  accepts([&] { require(parse_count(text, 1, 1000) - 1 < 1000, "a count is within its bounds"); });
  accepts([&] { require(parse_duration(text) > 0, "a duration is positive"); });
  accepts([&] { require(parse_size(text) > 0, "a size is positive"); });
  accepts([&] { LineSelection().add_range(std::string(text)); });
  accepts([&] { LineSelection().add_diff(text); });
}

}  // namespace

/// Suppression files, the kernel names that they are held against, the values of options, and diffs.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = text_of(data, size);
  accepts([&] {
    const Suppressions rules = Suppressions::parse(text, "rules");
    rules.match(race_in("void sums::reduce<float, 4>(float*, int)"));
    rules.match(race_in(text.substr(text.rfind('#') + 1)));
  });
  parse_values(text);
  return 0;
}
