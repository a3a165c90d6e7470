#include <algorithm>

#include "minimize/fixture.hpp"

// The planted defects, each from several failing starts, one at a time.
namespace warpfuzz {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<size_t> numbers_after(const std::string& text, const std::string& words) {
  std::vector<size_t> numbers;
  for (size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
    numbers.push_back(std::stoul(text.substr(at + words.size())));
  return numbers;
}

class Minima : public PileTest {
 protected:
  Result minimize(const std::string& paths) {
    return run_shell(shell_quote(WARPFUZZ_BINARY) + " minimize --attempts 1 --jobs 1 " + paths);
  }

  /// The inputs that the first `starts` failing cases of each group shrink to, out of `cases` random ones.
  std::vector<std::string> minima_of(const std::string& target, uint64_t cases, size_t starts) {
    add_random(target, cases);
    const Result all = minimize("cases");
    EXPECT_THAT(all.findings.size(), testing::AnyOf(1, 2)) << all.out << all.err;
    std::vector<std::string> inputs = each(all, "input");
    for (const std::string& group : each(all, "cases")) {
      const std::vector<std::string> paths = lines_of(group);
      for (size_t i = 0; i < std::min(starts, paths.size()); ++i)
        std::ranges::copy(each(minimize(shell_quote(paths[i])), "input"), std::back_inserter(inputs));
    }
    EXPECT_GT(inputs.size(), starts);
    return inputs;
  }
};

TEST_F(Minima, Index32IsThreeRowsByOneColumn) {
  add_case("dense.add_row_sum+index32", "in {\ncols = 2\nrows = 129\nstride = 33554433\n}");
  add_case("dense.add_row_sum+index32", "in {\ncols = 1\nrows = 5\nstride = 1073741825\n}");
  const std::vector<std::string> inputs = minima_of("dense.add_row_sum+index32", 200, 6);
  const auto is_least = HasSubstr("in is 3 x 1 with a stride of 1073741824");
  EXPECT_THAT(inputs.at(0), is_least);
  // A start keeps its signature, and the kernel's unrolled loop needs eight rows.
  EXPECT_THAT(inputs,
              testing::Each(testing::AnyOf(is_least, HasSubstr("in is 8 x 1 with a stride of 536870912"))));
}

TEST_F(Minima, FullWarpMaskIsTwoNumbers) {
  for (const std::string& input : minima_of("bignum.mod_exp_sliding+full-warp-mask", 30, 3))
    EXPECT_THAT(input, testing::AllOf(HasSubstr("number[1]"), Not(ContainsRegex("number\\[2|repeating"))));
}

TEST_F(Minima, ConstantIndexIsAtMostFourEntries) {
  for (const std::string& input : minima_of("sparse.spgemm+constant-index", 40, 3))
    EXPECT_THAT(numbers_after(input, " with "), testing::AnyOf(ElementsAre(1, 1), ElementsAre(1, 2)))
        << input;
}

TEST_F(Minima, EarlyRefillIsThreeBuckets) {
  for (const std::string& input : minima_of("plot.line_points+early-refill", 20, 3))
    EXPECT_THAT(numbers_after(input, "layout: buckets = "), ElementsAre(3)) << input;
}

TEST_F(Minima, NttBarrierIsOneGate) {
  for (const std::string& input : minima_of("tfhe.gates+ntt-barrier", 6, 2)) {
    const size_t gates =
        numbers_after(input, "bulk gates = ").at(0) + numbers_after(input, " on stream ").size();
    EXPECT_EQ(gates, 1) << input;
  }
}

}  // namespace
}  // namespace warpfuzz
