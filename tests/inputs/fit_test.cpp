#include <gmock/gmock.h>

#include <cmath>

#include "inputs/given.hpp"
#include "inputs/samples.hpp"
#include "warpfuzz/warpfuzz.hpp"

// The properties here know nothing of literal data, unless they say so.
namespace warpfuzz {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

std::string misfit_text(const Outcome& outcome) {
  const FitEvent* misfit = misfit_of(outcome);
  return misfit != nullptr ? misfit->label + ": " + misfit->text : "fits";
}

void gemm(Case& c) {
  c.integer("tile", 1, 64);
  const int m = draw_dimension(c, "m", 0, 9);
  const int n = draw_dimension(c, "n", 0, 9);
  const int k = draw_dimension(c, "k", 0, 9);
  draw_floats<float>(c, "a", static_cast<size_t>(m) * k);
  draw_floats<float>(c, "b", static_cast<size_t>(k) * n);
}

void spmv(Case& c) {
  const CsrMatrix<double> a = draw_sparse_matrix<double>(c, "A", {.max_cols = 500});
  draw_floats<double>(c, "x", a.cols);
}

void image(Case& c) {
  const MatrixShape shape = draw_matrix_shape(c, "image", {.min_rows = 2, .max_elements = 64});
  draw_integers<uint64_t>(c, "pixels", shape.size());
}

void modular_batch(Case& c) {
  const size_t bits = c.pick("bits", {32, 64, 128, 256});
  const BigInteger modulus = draw_modulus(c, "m", bits);
  for (Collection batch(c, "element", 0, 4); batch.more();) draw_residue(c, "a", modulus);
}

TEST(Fit, FindsTheSizesOfAProduct) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Outcome outcome = run_on(gemm, {ramp(20, 3), ramp(3, 5)}, seed);
    EXPECT_THAT(outcome.notes, IsSupersetOf({"m = 20", "n = 5", "k = 3"})) << seed;
    EXPECT_THAT(run_on(gemm, {ramp(1, 7), ramp(7, 2)}, seed).notes, IsSupersetOf({"m = 1", "n = 2", "k = 7"}))
        << seed;
  }
  EXPECT_THAT(run_on(gemm, {ramp(4, 4), ramp(4, 4)}).notes,
              IsSupersetOf({"tile = 1", "m = 4", "n = 4", "k = 4"}));
}

TEST(Fit, FindsALengthThatIsAMultipleOfADraw) {
  const Body pairs = [](Case& c) {
    draw_floats<float>(c, "x", 2 * c.integer("pairs", size_t{1}, size_t{50}));
  };
  EXPECT_THAT(run_on(pairs, {ramp(6, 1)}).notes, ElementsAre("pairs = 3", "x = [1, 2, 3, 4, 5, 6]"));
  EXPECT_THAT(misfit_text(run_on(pairs, {ramp(7, 1)})), HasSubstr("x: it is a vector of 7 values"));
  // The range of a plain integer may be a precondition.
  EXPECT_THAT(misfit_text(run_on(pairs, {ramp(102, 1)})), HasSubstr("x: it is a vector of 102 values"));
}

TEST(Fit, FindsALengthThatIsAPowerOfADraw) {
  const Body transform = [](Case& c) { draw_floats<float>(c, "x", size_t{1} << c.integer("log", 1, 10)); };
  EXPECT_THAT(run_on(transform, {ramp(64, 1)}).notes, Contains("log = 6"));
}

TEST(Fit, KeepsAMatrixsShapeAndItsIntegersExact) {
  Literal pixels = ramp(2, 500);
  pixels.element = Literal::Element::Integer;
  pixels.values[7] = UINT64_MAX - 1;
  const Outcome outcome = run_on(image, {pixels});
  EXPECT_THAT(outcome.notes, Contains("image is 2 x 500 with a stride of 500"));
  EXPECT_TRUE(outcome.input_data.at(0).data == pixels);
  EXPECT_THAT(misfit_text(run_on(image, {dense(2, 1, {1, 0.5})})), HasSubstr("element 1 is 0.5"));
  EXPECT_THAT(misfit_text(run_on(image, {ramp(1, 1)})), HasSubstr("the property asks for 2 x 1"));
}

TEST(Fit, PrefersATypeThatChangesNoValue) {
  const Body either = [](Case& c) {
    if (c.alternative("type", {"float", "double"}) == 0) return void(draw_floats<float>(c, "x", 1));
    draw_floats<double>(c, "x", 1);
  };
  EXPECT_THAT(run_on(either, {dense(1, 1, {0.5})}).notes, Contains("type = float"));
  EXPECT_THAT(run_on(either, {dense(1, 1, {0.1})}).notes, Contains("type = double"));
}

TEST(Fit, SaysWhichValuesThePropertyRulesOut) {
  const Body finite = [](Case& c) { draw_floats<float>(c, "x", 2, FloatOptions::finite()); };
  const Outcome outcome = run_on(finite, {dense(2, 1, {3, NAN})});
  EXPECT_THAT(outcome.notes, ElementsAre("x = [3, 0]"));
  EXPECT_THAT(outcome.fit_events.back().text, HasSubstr("1 value had to change"));
}

TEST(Fit, ConvertsBetweenSparseAndDense) {
  const Outcome outcome = run_on(spmv, {dense(2, 2, {0, 5, 0, 0}), to_sparse(dense(2, 1, {0, 7}))});
  EXPECT_THAT(outcome.notes, ElementsAre("A is 2 x 2 with 1 entry: (0, 1) = 5", "x = [0, 7]"));
}

TEST(Fit, GeneratesAnArrayThatHasNoFileButNoMatrixOrNumber) {
  const Literal a = random_sparse(3, 4, 5, 1);
  EXPECT_THAT(run_on(spmv, {a}).notes, Contains("x = [0, 0, 0, 0]"));
  const Body product = [](Case& c) { draw_sparse_factors<float>(c, "A", "B"); };
  EXPECT_THAT(misfit_text(run_on(product, {a})), HasSubstr("B: a sparse matrix"));
  EXPECT_EQ(misfit_text(run_on(product, {a, a})), "B: it is 3 x 4, and the property needs 4 rows");
  EXPECT_THAT(misfit_text(run_on(product, {a, numbers({{1}})})), HasSubstr("B: it holds 1 number"));
}

TEST(Fit, RefusesToExpandAHugeShape) {
  const Literal tall = random_sparse(2'000'000'000, 2, 1, 1);
  EXPECT_THAT(misfit_text(run_on(spmv, {tall})), HasSubstr("2,000,000,000 rows do not fit the --memory-cap"));
  EXPECT_THAT(misfit_text(run_on(spmv, {random_sparse(2, 2'000'000'000, 1, 1)})), HasSubstr("elements of x"));
  EXPECT_THAT(misfit_text(run_on(image, {tall})), HasSubstr("4,000,000,000 elements of pixels"));
}

TEST(Fit, WidensNumbersAndSizesTheirBatch) {
  const auto expected =
      ElementsAre("bits = 128", "m = 0x1_00000000_00000001", "element[0]: a = 0x5", "element[1]: a = 0x0");
  EXPECT_THAT(run_on(modular_batch, {numbers({{1, 0, 1}}), numbers({{5}, {}})}).notes, expected);
  EXPECT_THAT(run_on(modular_batch, {numbers({{1, 0, 1}, {5}, {}})}).notes, expected);
  EXPECT_EQ(misfit_text(run_on(modular_batch, {numbers({{8}})})), "m: 0x8 is not odd and at least 3");
  EXPECT_EQ(misfit_text(run_on(modular_batch, {numbers({{5}, {7}})})), "a: 0x7 is not below its modulus");
  EXPECT_EQ(misfit_text(run_on(modular_batch, {numbers({std::vector<uint32_t>(9, 1)})})),
            "m: a number has 257 bits, and the property takes at most 256");
}

TEST(Fit, ServesAGeneratorOfOnesOwn) {
  const Body graph = [](Case& c) {
    const Literal* edges = take_literal(c, "graph", Literal::Kind::Sparse);
    if (edges == nullptr) return c.note("drawn");
    if (edges->rows != edges->cols) reject_literal(c, "it is not square");
    const Span quiet(c, "weights", Span::Voice::Quiet);
    draw_floats<float>(c, "weights", 3);
  };
  EXPECT_THAT(run_here(graph, {}).notes, ElementsAre("drawn"));
  EXPECT_EQ(misfit_text(run_on(graph, {ramp(2, 3)})), "graph: it is not square");
  // The draw in the quiet span leaves the second file alone.
  EXPECT_EQ(run_on(graph, {ramp(2, 2), ramp(3, 1)}).fit_events.size(), 1);
}

TEST(RecordedInputs, MakeTheSameInputsWhenGivenBack) {
  for (const Body& body : {Body(spmv), Body(image), Body(modular_batch)}) {
    for (uint64_t seed = 1; seed < 30; ++seed) {
      const std::vector<NamedInput> drawn = run_here(body, {.seed = seed}).input_data;
      if (drawn.back().too_large) continue;
      std::vector<Literal> files(drawn.size());
      std::ranges::transform(drawn, files.begin(), &NamedInput::data);
      const Outcome again = run_on(body, files);
      ASSERT_EQ(again.input_data.size(), drawn.size()) << misfit_text(again);
      for (size_t i = 0; i < drawn.size(); ++i) {
        ASSERT_EQ(again.input_data[i].name, drawn[i].name);
        ASSERT_TRUE(again.input_data[i].data == drawn[i].data) << drawn[i].name << " of seed " << seed;
      }
    }
  }
}

TEST(RecordedInputs, KeepOnlyTheShapeOfLargeData) {
  const Body large = [](Case& c) { draw_floats<float>(c, "x", kMaxRecordedValues + 1); };
  const NamedInput input = run_here(large, {}).input_data.at(0);
  EXPECT_TRUE(input.too_large);
  EXPECT_EQ(summary_of(input.data), "a vector of 20001 values");
  EXPECT_TRUE(run_here(large, {}, false).input_data.empty());
}

}  // namespace
}  // namespace warpfuzz
