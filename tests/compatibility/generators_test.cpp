// What each public generator makes of stored choices. A failure here means that users' cases would go stale;
// docs/internals/compatibility.md says what to do instead.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include <regex>
#include "cases/case_file.hpp"
#include "cases/play.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace warpfuzz {
namespace {

struct Generator {
  std::string name;
  Body draw;
  uint64_t fresh_digest;  ///< Of the cases of the seeds 1 to 200. An artefact may be no more than a seed.
};

void draw_plain_values(Case& c) {
  c.integer("small", -5, 100);
  c.integer("signed", INT64_MIN, INT64_MAX);
  c.integer("unsigned", uint64_t{0}, UINT64_MAX);
  c.boolean("flag", 0.3);
  c.real<float>("float");
  c.real<double>("bounded", {.nan = false, .negative = false, .min_magnitude = 0.5, .max_magnitude = 1e6});
  c.bytes("bytes", 1, 6);
  c.seed("seed");
  c.index("index", 1000);
  c.alternative("alternative", {"first", "second"});
  c.pick("pick", {16, 64});
  for (Collection terms(c, "term", 1, 3); terms.more();) c.integer("value", 0, 9);
}

void draw_shapes(Case& c) {
  draw_dimension(c, "n", 0, INT32_MAX, 48);
  const MatrixShape shape = draw_matrix_shape(c, "matrix");
  draw_stride(c, "other", shape.rows, shape.cols);
}

void draw_halves(Case& c) {
  draw_floats<__half>(c, "half", 6);
  draw_floats<__nv_bfloat16>(c, "bfloat16", 6);
}

void draw_narrow_integers(Case& c) {
  draw_integers<int8_t>(c, "bytes", 5);
  draw_integers<uint16_t>(c, "halves", 5, 3, 1000);
}

BigInteger some_number() { return {0x89abcdef, 0xffffffff, 0x00000123}; }

void draw_moduli(Case& c) {
  draw_modulus(c, "odd", 70);
  draw_modulus(c, "full", 64, {.odd = false, .full_width = true});
}

constexpr SparseLimits kSmall = {.max_rows = 6, .max_cols = 40, .max_entries = 8, .max_products = 12};

std::vector<Generator> generators() {
  return {
      {"plain_values", draw_plain_values, 0x1e0b3c9fa988ec11},
      {"shapes", draw_shapes, 0xc775416330d07239},
      {"floats", [](Case& c) { draw_floats<float>(c, "x", 6); }, 0x31ed8c6c06d607be},
      {"doubles", [](Case& c) { draw_floats<double>(c, "x", 40, FloatOptions::finite(1e100)); },
       0x2d792f4d5119e6ad},
      {"halves", draw_halves, 0xd470e8fdcab92092},
      {"integers", [](Case& c) { draw_integers<int64_t>(c, "x", 6); }, 0xc12ded9a2c22ee7d},
      {"narrow_integers", draw_narrow_integers, 0xe83d05e7913ed0e0},
      {"big_integer", [](Case& c) { draw_big_integer(c, "a", 200); }, 0x39785ea573d34483},
      {"related_big_integer", [](Case& c) { draw_related_big_integer(c, "b", 90, some_number()); },
       0x5a81f1722240b9f2},
      {"moduli", draw_moduli, 0x2203613b29c0a541},
      {"residue", [](Case& c) { draw_residue(c, "r", some_number()); }, 0xc3067669eee3d09b},
      {"sparse_matrix", [](Case& c) { draw_sparse_matrix<double>(c, "A"); }, 0x7c6fe8ca1461b945},
      {"sparse_matrix_of_a_shape", [](Case& c) { draw_sparse_matrix<float>(c, "A", 4, 9, kSmall); },
       0x19fc56fbeb84861d},
      {"sparse_factors", [](Case& c) { draw_sparse_factors<float>(c, "A", "B", kSmall); },
       0x8bc06067a14be180},
  };
}

uint64_t fresh_digest_of(const Body& draw) {
  uint64_t hash = 0;
  for (uint64_t seed = 1; seed <= 200; ++seed) hash = hash * 31 + play(draw, {.seed = seed}).digest.hash;
  return hash;
}

/// With the description of the input as its comments.
std::string text_of(const std::string& name, const Played& played) {
  const std::vector<std::string_view> notes = split_lines(played.notes);
  return case_to_text({name, "h100", played.digest, "", {notes.begin(), notes.end()}, played.choices});
}

/// A file holds several cases, with a blank line after each.
std::vector<std::string> stored_cases_of(const std::string& name) {
  std::vector<std::string> cases = {""};
  const std::string text = read_file(SAMPLES "/generators/" + name + ".cases");
  for (const std::string_view line : split_lines(text)) {
    if (line.empty()) cases.emplace_back();
    if (!line.empty()) cases.back().append(line) += '\n';
  }
  std::erase(cases, "");
  return cases;
}

TEST(PinnedGenerators, MakeTheSameInputsFromStoredChoices) {
  for (const Generator& generator : generators()) {
    const std::vector<std::string> cases = stored_cases_of(generator.name);
    EXPECT_THAT(cases, testing::Not(testing::IsEmpty())) << generator.name;
    for (const std::string& text : cases) {
      const Played played = play(generator.draw, {.choices = case_from_text(text, generator.name).choices});
      // A summary may come to say more, but the digest covers every value.
      const auto without_comments = [](const std::string& whole) {
        return std::regex_replace(whole, std::regex("\n#.*"), "");
      };
      EXPECT_EQ(without_comments(text_of(generator.name, played)), without_comments(text));
    }
  }
}

TEST(PinnedGenerators, HaveAStoredCaseForEachPattern) {
  std::map<std::pair<std::string, int>, std::set<Wide>> seen;  // By the label and the number of alternatives.
  for (const Generator& generator : generators()) {
    for (const std::string& text : stored_cases_of(generator.name)) {
      for (const Choice& choice :
           play(generator.draw, {.choices = case_from_text(text, "").choices}).choices) {
        if (choice.type != ChoiceType::Alternative || choice.text.empty()) continue;
        seen[{choice.label, static_cast<int>(choice.max) + 1}].insert(choice.value);
      }
    }
  }
  EXPECT_GE(seen.size(), 6);
  for (const auto& [draw, values] : seen) EXPECT_EQ(values.size(), draw.second) << draw.first;
}

TEST(PinnedGenerators, MakeTheSameInputsFromASeed) {
  for (const Generator& generator : generators())
    EXPECT_EQ(fmt::format("{:#x}", fresh_digest_of(generator.draw)),
              fmt::format("{:#x}", generator.fresh_digest))
        << generator.name;
}

/// `next` is SplitMix64, whose first outputs from zero are well known.
TEST(PinnedGenerators, RngKeepsItsSequence) {
  Rng rng(0);
  EXPECT_EQ(rng.next(), 0xe220a8397b1dcdaf);
  EXPECT_EQ(rng.below(1000), 431);
  EXPECT_EQ(rng.between(-50, 50), -48);
  EXPECT_EQ(rng.unit(), static_cast<double>(0xf88bb8a8724c81ec >> 11) * 0x1p-53);
}

}  // namespace
}  // namespace warpfuzz
