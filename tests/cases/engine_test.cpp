#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "cases/artefact.hpp"
#include "cases/case_file.hpp"
#include "cases/mutation/mutator.hpp"
#include "cases/play.hpp"
#include "cases/shrinking/shrinker.hpp"
#include "support/errors.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void draw_everything(Case& c) {
  c.integer("signed", INT64_MIN, INT64_MAX);
  c.integer("odd = {label} #1 ", uint64_t{0}, UINT64_MAX);
  c.boolean("");
  c.real<float>("single");
  c.real("double");
  c.bytes("key", 1, 9);
  c.alternative("mode", {"fast", "exact = {"});
  for (Collection rows(c, "row", 1, 5); rows.more();) draw_big_integer(c, "number", 70);
  draw_floats<float>(c, "values", draw_matrix_shape(c, "matrix", {.max_elements = 50}).size());
}

void flip_first_byte(std::string& bytes, size_t /*max_size*/) {
  if (!bytes.empty()) bytes[0] = static_cast<char>(~bytes[0]);
}

TEST(Recording, ReplaysThroughBytesAndThroughText) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Played first = play(draw_everything, {.seed = seed});
    const std::string text = case_to_text({"a.b", "h100", first.digest, "hang", {"note"}, first.choices});
    const CaseFile loaded = case_from_text(text, "a.case");
    ASSERT_EQ(loaded.digest, first.digest);
    for (const Script& script :
         {Script{.choices = loaded.choices}, decode_script(encode_script({.choices = first.choices}))}) {
      const Played again = play(draw_everything, script, first.digest);
      ASSERT_EQ(again.digest, first.digest) << text;
      ASSERT_EQ(again.notes, first.notes);
    }
  }
}

TEST(Recording, AnyBytesRun) {
  const std::string valid = encode_script({5, play(draw_everything, {.seed = 1}).choices});
  Rng rng(1);
  for (int i = 0; i < 500; ++i) {
    std::string bytes = valid.substr(0, rng.below(valid.size()) + 1);
    for (int flips = 0; flips < 3; ++flips) bytes[rng.below(bytes.size())] = static_cast<char>(rng.next());
    EXPECT_EQ(play(draw_everything, decode_script(bytes)).status, CaseStatus::Ran);
  }
}

TEST(Recording, MissingAnswersAreSimplestAndOthersAreClamped) {
  const Body body = [](Case& c) {
    c.integer("up", 3, 9);
    c.integer("down", -9, -3);
    c.pick("size", {64, 32});
  };
  EXPECT_EQ(play(body, {}).notes, "up = 3\ndown = -3\nsize = 64\n");
  EXPECT_EQ(play(body, {.choices = {{.label = "size", .value = 1}, {.label = "up", .value = 99}}}).notes,
            "up = 9\ndown = -3\nsize = 32\n");
}

TEST(Recording, AChangedGeneratorIsStaleBeforeItsInputIsUsed) {
  bool used = false;
  const auto scaled_by = [&](int factor) {
    return [&used, factor](Case& c) {
      const int value = c.integer("n", 1, 9) * factor;
      c.digest(&value, sizeof value);
      used = true;
    };
  };
  const Played saved = play(scaled_by(2), {.seed = 1});
  EXPECT_EQ(play(scaled_by(2), {.choices = saved.choices}, saved.digest).status, CaseStatus::Ran);
  used = false;
  EXPECT_EQ(play(scaled_by(3), {.choices = saved.choices}, saved.digest).status, CaseStatus::Stale);
  EXPECT_FALSE(used);
}

TEST(Recording, EndlessDrawsAreSkippedAndEmptyRangesRefused) {
  EXPECT_EQ(play(
                [](Case& c) {
                  while (!c.boolean("stop")) continue;
                },
                {})
                .status,
            CaseStatus::Skipped);
  EXPECT_EQ(play([](Case& c) { c.assume(false); }, {}).status, CaseStatus::Rejected);
  EXPECT_THAT([] { play([](Case& c) { c.integer("n", 2, 1); }, {}); },
              ThrowsMessage<Refusal>(HasSubstr("'n'")));
  EXPECT_THROW(play([](Case& c) { c.pick("none", std::vector<int>{}); }, {}), Refusal);
}

TEST(CaseFiles, ToleratesLineEndsCommentsAndAByteOrderMark) {
  const CaseFile saved = case_from_text(
      "\xef\xbb\xbfwarpfuzz case 1\r\ntarget a.b\r\n\r\nchoices {\r\n# why\r\nn=-4 # four\r\n}\r\n", "f");
  EXPECT_EQ(saved.target, "a.b");
  EXPECT_FALSE(saved.digest);
  EXPECT_EQ(play([](Case& c) { c.integer("n", -9, 9); }, {.choices = saved.choices}).notes, "n = -4\n");
}

TEST(CaseFiles, MistakesNameTheFileAndLine) {
  const std::string head = "warpfuzz case 1\ntarget a.b\n";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "f:1: the file is empty"},
      {"\x7f"
       "ELF",
       "f:1: not a case file"},
      {"warpfuzz case 2\n", "f:1: the case has format version 2"},
      {head + "colour red\n", "f:3: 'colour' is no field"},
      {head + "digest xyz 1\n", "f:3: 'xyz' is not a valid number"},
      {head + "choices {\nn = 99999999999999999999\n}", "f:4: '99999999999999999999' is not"},
      {head + "choices {\nn\n}", "f:4: expected"},
      {head + "choices {\nspan {\n}\n", "f:5: the file ends before"},
      {head + "choices {\n}\n}\n", "f:5: there is text after"},
      {"warpfuzz case 1\nchoices {\n}\n", "names no target"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { case_from_text(mistake.first, "f"); },
                ThrowsMessage<Refusal>(HasSubstr(mistake.second)));
  }
}

/// Shrinks each of the first failures of `fails`, and expects the same description of them all.
void expect_shrinks_to(const std::string& notes, const std::function<bool(Case&)>& fails) {
  const Body body = [&](Case& c) { expect_true(c, "holds", !fails(c)); };
  int shrunk = 0;
  for (uint64_t seed = 1; seed < 20000 && shrunk < 8; ++seed) {
    Played best = play(body, {.seed = seed});
    if (best.findings.empty()) continue;
    Shrinker shrinker(best.choices);
    int candidates = 0;
    while (const std::optional<Script> candidate = shrinker.next()) {
      ASSERT_LT(++candidates, 5000) << best.notes;
      const Played tried = play(body, *candidate);
      if (!tried.findings.empty() && shrinker.offer(tried.choices)) best = tried;
    }
    EXPECT_EQ(best.notes, notes) << "seed " << seed;
    ++shrunk;
  }
  EXPECT_EQ(shrunk, 8);
}

TEST(Shrinking, FindsThresholds) {
  expect_shrinks_to("n = 1234567\n", [](Case& c) { return c.integer("n", 0U, UINT32_MAX) >= 1234567; });
  expect_shrinks_to("n = -77\n", [](Case& c) { return c.integer("n", -1000, 1000) <= -77; });
  expect_shrinks_to("n = 33\n", [](Case& c) {
    const int n = draw_dimension(c, "n", 0, 5000);
    return n > 1 && n % 32 == 1;
  });
}

TEST(Shrinking, TradesRowsForStride) {
  expect_shrinks_to("m is 3 x 1 with a stride of 1073741824 (2^30)\nother = 0\n", [](Case& c) {
    const MatrixShape shape = draw_matrix_shape(c, "m");
    c.integer("other", 0, 9);
    return shape.extent() > int64_t{1} << 31;
  });
}

TEST(Shrinking, LeapsOverSizesThatDoNotFail) {
  expect_shrinks_to("rows = 5\nstride = 1000\n", [](Case& c) {
    const int64_t rows = c.integer("rows", 0, 200, [](Rng&) { return 101; });
    const int64_t last_row = (rows - 1) * c.integer("stride", 1, 5000, [](Rng&) { return 40; });
    return (rows == 5 || rows == 101) && last_row == 4000;
  });
}

TEST(Shrinking, FindsASmallerFailureThatNeedsSeveralChangesAtOnce) {
  expect_shrinks_to("n = 0\na = 1\nb = 1\n", [](Case& c) {
    const int n = c.integer("n", 0, 100);
    const auto is_set = [&](const char* label) {
      for (int i = 0; i < 4; ++i)
        c.recorder().draw_whole({.label = "idle", .max = 1}, [](Rng&) { return 0; });
      return c.integer(label, 0, 1000) > 0;
    };
    const bool first = is_set("a");
    return (is_set("b") && first) || n >= 50;
  });
}

TEST(Shrinking, DropsElementsWhereverTheyAre) {
  expect_shrinks_to("term[0]: n = 0\nterm[1]: n = 500\n", [](Case& c) {
    std::vector<int> terms;
    for (Collection list(c, "term", 1, 50, 10); list.more();) terms.push_back(c.integer("n", 0, 1000));
    return terms.size() >= 2 && std::ranges::max(terms) >= 500;
  });
  expect_shrinks_to("count = 1\nn = 900\n", [](Case& c) {
    int largest = 0;
    for (int left = c.integer("count", 1, 20); left > 0; --left)
      largest = std::max(largest, c.integer("n", 0, 1000));
    return largest >= 900;
  });
}

TEST(Shrinking, LowersValuesThatMustMoveTogether) {
  expect_shrinks_to("a = 10\nb = 10\n", [](Case& c) {
    const int a = c.integer("a", 0, 100);
    return c.integer("b", 0, 100) == a && a >= 10;
  });
  expect_shrinks_to("a = 0\nb = 50\n", [](Case& c) {
    const int a = c.integer("a", 0, 100);
    return c.integer("b", 0, 100) - a == 50;
  });
}

TEST(Shrinking, SimplifiesFloatsBytesAndBulkData) {
  expect_shrinks_to("x = 0.5\n", [](Case& c) {
    const double x = c.real("x");
    return x > 0 && x < 1;
  });
  expect_shrinks_to("b = bytes [c8]\n", [](Case& c) {
    return std::ranges::any_of(c.bytes("b", 0, 40), [](uint8_t b) { return b >= 200; });
  });
  expect_shrinks_to("n = 40\nx = [1, 1, 1, ...]: 40 values, ones\n", [](Case& c) {
    const std::vector<float> x = draw_floats<float>(c, "x", draw_dimension(c, "n", 0, 500));
    return x.size() >= 40 && x[39] != 0 && x[3] != 0 && x[4] != 0;
  });
}

TEST(Mutation, MostlyKeepsTheParentAndChangesALittle) {
  const Played parent = play(draw_everything, {.seed = 3});
  const Played donor = play(draw_everything, {.seed = 4});
  Mutator mutator(1, flip_first_byte);
  int changed = 0;
  int first_kept = 0;
  for (int i = 0; i < 1000; ++i) {
    const Script script =
        i % 4 == 0 ? mutator.cross(parent.choices, donor.choices) : mutator.mutate(parent.choices, {});
    ASSERT_EQ(decode_script(encode_script(script)).choices.size(), script.choices.size());
    const Played child = play(draw_everything, script);
    changed += child.digest == parent.digest ? 0 : 1;
    first_kept += child.choices[0].value == parent.choices[0].value ? 1 : 0;
  }
  EXPECT_GT(changed, 700);
  EXPECT_GT(first_kept, 700);
}

TEST(Mutation, PutsAComparisonsOtherOperandIntoTheChoiceItCameFrom) {
  const Choices parent = {{.label = "other", .value = 7, .min = INT32_MIN, .max = INT32_MAX},
                          {.label = "key", .value = -5, .min = INT32_MIN, .max = INT32_MAX}};
  const std::vector<Comparison> seen = {{.bytes = 4, .left = 0xfffffffb, .right = 0xdeadbeef}};
  Mutator mutator(1, flip_first_byte);
  int solved = 0;
  for (int i = 0; i < 200; ++i) {
    const Choices child = mutator.mutate(parent, seen).choices;
    solved += child.size() == 2 && child[0].value == 7 && child[1].value == static_cast<int32_t>(0xdeadbeef)
                  ? 1
                  : 0;
  }
  EXPECT_GT(solved, 10);
}

std::vector<FamilyMember> family() { return {{"a.x", {"h100"}}, {"a.y", {"v100", "t4"}}}; }

TEST(Artefacts, KeepTheirTargetModelAndScript) {
  const Script script = {.seed = '\n', .choices = {{.label = "n", .value = 5}}};
  const std::string bytes = encode_artefact({"a.y", "t4", script});
  EXPECT_THAT(bytes, testing::StartsWith("warpfuzz artefact 1 a.y t4\n"));
  for (const Artefact& artefact : {read_artefact(bytes), decode_artefact(bytes, family())}) {
    EXPECT_EQ(artefact.target + " " + artefact.device, "a.y t4");
    EXPECT_EQ(encode_script(artefact.script), encode_script(script));
  }
}

TEST(Artefacts, AnyBytesDecodeWithinTheFamilyAndReachAllOfIt) {
  const std::string sound = encode_artefact({"b.z", "p100", {.seed = 1, .choices = {{.label = "n"}}}});
  std::set<std::string> seen;
  Rng rng(1);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes = sound.substr(0, rng.below(sound.size() + 1));
    if (!bytes.empty()) bytes[rng.below(bytes.size())] = static_cast<char>(rng.next());
    const Artefact artefact = decode_artefact(bytes, family());
    seen.insert(artefact.target + " " + artefact.device);
  }
  EXPECT_THAT(seen, testing::ElementsAre("a.x h100", "a.y t4", "a.y v100"));
}

TEST(Artefacts, ADamagedOrNewerHeadingIsRefusedByName) {
  EXPECT_THAT([] { read_artefact("warpfuzz artefact 1 a.x\n"); },
              ThrowsMessage<Refusal>(HasSubstr("TARGET DEVICE")));
  EXPECT_THAT([] { read_artefact("warpfuzz artefact 2 a.x h100\n"); },
              ThrowsMessage<Refusal>(HasSubstr("format version 2")));
}

TEST(CaseFiles, OverALimitAreRefused) {
  const auto case_with = [](const std::string& line, int times) {
    std::string text = "warpfuzz case 1\ntarget a.b\nchoices {\n";
    for (int i = 0; i < times; ++i) text += line;
    return text;
  };
  EXPECT_THAT([&] { case_from_text(case_with("a {\n", 1002), "deep"); },
              ThrowsMessage<Refusal>(HasSubstr("deep:1005: the nesting is over the limit of 1000")));
  EXPECT_THAT([&] { case_from_text(case_with("a=1\n", (1 << 20) + 1), "long"); },
              ThrowsMessage<Refusal>(HasSubstr("over the limit of 1,048,576 choices")));
}

}  // namespace
}  // namespace warpfuzz
