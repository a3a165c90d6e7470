#include <gmock/gmock.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <set>

#include "cases/case_file.hpp"
#include "cases/mutation/literal_seeds.hpp"
#include "cases/mutation/mutator.hpp"
#include "cases/shrinking/shrinker.hpp"
#include "inputs/given.hpp"
#include "inputs/samples.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace warpfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

void every_kind(Case& c) {
  draw_sparse_factors<double>(c, "A", "B");
  draw_floats<double>(c, "x | #1", draw_matrix_shape(c, "x").size());
  const BigInteger modulus = draw_modulus(c, "m", 96);
  draw_residue(c, "a", modulus);
}

Outcome case_of_every_kind(size_t entries) {
  return run_on(every_kind, {random_sparse(900, 800, entries, 1), random_sparse(800, 700, entries, 2),
                             dense(2, 3, {0.1, -0.0, DBL_TRUE_MIN, DBL_MAX, NAN, -HUGE_VALL}),
                             numbers({{7, 0, 9}, {1, 2}})});
}

TEST(LiteralCases, SurviveBytesAndTextBeyondTheSizeOfATrace) {
  const Outcome first = case_of_every_kind(50'000);
  ASSERT_EQ(first.report.status, CaseStatus::Ran);
  const std::string bytes = encode_script({.choices = first.choices});
  EXPECT_GT(bytes.size(), Trace::kMaxChoiceBytes);
  EXPECT_EQ(run_here(every_kind, decode_script(bytes)).digest, first.digest);
  const std::string text = case_to_text({.target = "a.b", .choices = first.choices});
  const Outcome again = run_here(every_kind, {.choices = case_from_text(text, "a.case").choices});
  EXPECT_EQ(again.digest, first.digest);
  EXPECT_TRUE(case_to_text({.target = "a.b", .choices = again.choices}) == text);
}

TEST(LiteralCases, MayBeWrittenByHand) {
  const auto with_entry = [](const std::string& entry) {
    return "warpfuzz case 1\ntarget a.b\nchoices {\n n = columns of x\n x = matrix\n"
           " | %%MatrixMarket matrix coordinate real general\r\n\n # sizes\n |1 3 1\n | " +
           entry + "\n k = number 0x1f\n}\n";
  };
  const Body body = [](Case& c) {
    draw_floats<float>(c, "x", draw_dimension(c, "n", 0, 2) + 1);
    draw_big_integer(c, "k", 4);
  };
  EXPECT_THAT(run_here(body, {.choices = case_from_text(with_entry("1 2 5"), "a").choices}).notes,
              ElementsAre("n = 3", "x = [0, 5, 0, 0]", "k = 0xf"));
  EXPECT_THAT([&] { case_from_text(with_entry("1 4 5"), "a.case"); },
              ThrowsMessage<Refusal>(testing::StartsWith("a.case:10: the column is '4'")));
  EXPECT_THAT([&] { case_from_text(with_entry("1 1 1\n j = number 1 2"), "a.case"); },
              ThrowsMessage<Refusal>(HasSubstr("a.case:11: '1 2' is not one unsigned number")));
}

TEST(LiteralCases, AreValidAndVariedUnderMutation) {
  const Body checked = [](Case& c) {
    const auto [left, right] = draw_sparse_factors<double>(c, "A", "B");
    ASSERT_EQ(left.cols, right.rows);
    ASSERT_TRUE(std::ranges::all_of(right.columns, [cols = right.cols](uint32_t col) { return col < cols; }));
    draw_floats<double>(c, "x | #1", draw_matrix_shape(c, "x").size());
    ASSERT_EQ(draw_modulus(c, "m", 96)[0] % 2, 1);
  };
  Rng rng(1);
  LiteralSeeds seeds;
  seeds.add(case_of_every_kind(10'000).choices, rng);
  Mutator mutator(1, [](std::string&, size_t) {});
  std::map<std::string, std::set<uint64_t>> versions;
  for (int i = 0; i < 1500; ++i) {
    const Choices* parent = seeds.pick(rng);
    if (parent == nullptr) continue;
    const Script child = decode_script(encode_script(mutator.mutate(*parent, {})));
    ASSERT_FALSE(holds_large_literals(child.choices));
    for (const Choice& choice : run_here(checked, child, false).choices) {
      if (choice.has_literal()) versions[choice.label].insert(choice.literal->hash);
    }
  }
  for (const char* label : {"A", "B", "x | #1", "m"}) EXPECT_GT(versions[label].size(), 10) << label;
}

struct Shrunk {
  std::vector<std::string> notes;
  uint64_t runs = 0;
  uint64_t values_run = 0;  ///< What the runs would cost.
};

Shrunk shrink(const Body& body, std::vector<Literal> files) {
  const Outcome first = run_on(body, std::move(files));
  EXPECT_FALSE(first.findings.empty());
  Shrinker shrinker(first.choices);
  Shrunk shrunk;
  for (std::optional<Script> candidate; shrunk.runs < 20'000 && (candidate = shrinker.next());
       ++shrunk.runs) {
    for (const Choice& choice : candidate->choices)
      shrunk.values_run += choice.has_literal() ? literal_of(choice).values.size() : 0;
    const Outcome outcome = run_here(body, *candidate, false);
    if (!outcome.findings.empty()) shrinker.offer(outcome.choices);
  }
  shrunk.notes = run_here(body, {.choices = shrinker.best()}).notes;
  return shrunk;
}

void no_product_of_negatives(Case& c) {
  const auto [a, b] = draw_sparse_factors<double>(c, "A", "B");
  for (size_t i = 0; i < a.entries(); ++i) {
    for (size_t j = b.offsets[a.columns[i]]; a.values[i] < 0 && j < b.offsets[a.columns[i] + 1]; ++j)
      expect_true(c, "sign", b.values[j] >= 0);
  }
}

TEST(LiteralShrinking, FindsOnePairAmongManyAtACostInProportion) {
  for (const int64_t entries : {3'000, 30'000}) {
    const int64_t n = entries / 4;
    std::vector<Literal> factors = {random_sparse(n, n, entries, 1), random_sparse(n, n, entries, 2)};
    add_entry(factors[0], n / 3, n * 5 / 7, -77.7);
    add_entry(factors[1], n * 5 / 7, n - 2, -33.3);
    for (Literal& factor : factors) normalise_entries(factor);
    const Shrunk shrunk = shrink(no_product_of_negatives, factors);
    EXPECT_THAT(shrunk.notes,
                ElementsAre("A is 1 x 1 with 1 entry: (0, 0) = -1", "B is 1 x 1 with 1 entry: (0, 0) = -1"));
    EXPECT_LT(shrunk.values_run, int64_t{10} * 2 * entries) << "as much as ten runs of the whole";
  }
}

TEST(LiteralShrinking, LowersAnIndexThatMattersWithoutCountingDown) {
  const Body far = [](Case& c) {
    for (const uint32_t column : draw_sparse_matrix<float>(c, "A").columns)
      expect_true(c, "near", column < 1'000'000);
  };
  const Shrunk shrunk = shrink(far, {random_sparse(50, 2'000'000'000, 200, 1)});
  EXPECT_THAT(shrunk.notes, ElementsAre("A is 1 x 1000001 with 1 entry: (0, 1000000) = 0"));
  EXPECT_LT(shrunk.runs, 1000);
}

TEST(LiteralShrinking, KeepsAMatrixSquareIfItMustBe) {
  const Body graph = [](Case& c) {
    const Literal* edges = take_literal(c, "graph", Literal::Kind::Sparse);
    c.assume(edges != nullptr && edges->rows == edges->cols);
    c.note(summary_of(*edges));
    for (const Literal::Position edge : edges->positions) expect_true(c, "forward", edge.row <= edge.col);
  };
  EXPECT_THAT(shrink(graph, {random_sparse(300, 300, 900, 1)}).notes,
              ElementsAre("a sparse 2 x 2 matrix with 1 entry"));
}

TEST(LiteralShrinking, CutsArraysOfOneLengthTogether) {
  const Body axpy = [](Case& c) {
    const size_t n = draw_dimension(c, "n", 0, 10);
    const std::vector<float> x = draw_floats<float>(c, "x", n);
    const std::vector<float> y = draw_floats<float>(c, "y", n);
    for (size_t i = 0; i < n; ++i) expect_true(c, "finite", std::isfinite(x[i]) || y[i] >= 0);
  };
  std::vector<Literal> files = {ramp(5000, 1), ramp(5000, 1)};
  files[0].values[3210] = NAN;
  files[1].values[3210] = -1234.5;
  EXPECT_THAT(shrink(axpy, files).notes, ElementsAre("n = 1", "x = [inf]", "y = [-1]"));
}

TEST(LiteralShrinking, FindsTheLeastShapeOfADenseMatrix) {
  const Body tail = [](Case& c) {
    const MatrixShape shape = draw_matrix_shape(c, "in");
    draw_floats<float>(c, "in", shape.size());
    expect_true(c, "one warp", shape.rows < 3 || shape.cols <= 32);
  };
  EXPECT_THAT(shrink(tail, {ramp(120, 120)}).notes,
              ElementsAre("in is 3 x 33 with a stride of 33", "in = [0, 0, 0, ...]: 99 values, as given"));
}

TEST(LiteralShrinking, DropsNumbersAndTheirBits) {
  const Body carry = [](Case& c) {
    for (Collection batch(c, "pair", 1, 9); batch.more();) {
      const BigInteger a = draw_big_integer(c, "a", 128);
      const BigInteger b = draw_big_integer(c, "b", 128);
      expect_true(c, "no carry", (a[1] & b[1]) == 0);
    }
  };
  EXPECT_THAT(
      shrink(carry, {numbers({{1}, {9, 0xf0f0, 7, 7}, {3}}), numbers({{2}, {5, 0x1234, 8}, {4}})}).notes,
      ElementsAre("pair[0]: a = 0x1_00000000", "pair[0]: b = 0x1_00000000"));
}

}  // namespace
}  // namespace warpfuzz
