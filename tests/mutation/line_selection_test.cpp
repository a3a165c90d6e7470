#include "harness/mutation/line_selection.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"

namespace warpfuzz {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<uint32_t> lines_in(const LineSelection& selection, const std::string& file) {
  std::vector<uint32_t> lines;
  for (uint32_t line = 1; line < 30; ++line) {
    if (selection.holds(file, line)) lines.push_back(line);
  }
  return lines;
}

LineSelection of_diff(std::string_view text) {
  LineSelection selection;
  selection.add_diff(text);
  return selection;
}

TEST(LineSelection, ADiffGivesItsAddedLinesWhateverTheyLookLike) {
  const LineSelection selection = of_diff(
      "diff --git a/src/k.cu b/src/k.cu\n--- a/src/k.cu\n+++ b/src/k.cu\n"
      "@@ -2,4 +2,5 @@ void f()\n same\n--- old\n+++ new\n+@@ more\n\n same\n"
      "@@ -20 +21 @@\n-a\n\\ No newline at end of file\n+b\n\\ No newline at end of file\n");
  EXPECT_THAT(lines_in(selection, "/home/p/src/k.cu"), ElementsAre(3, 4, 21));
  EXPECT_THAT(lines_in(selection, "/home/p/other_src/k.cu"), IsEmpty());
}

TEST(LineSelection, ADiffReadsAsItWasSaved) {
  const LineSelection selection =
      of_diff("\xef\xbb\xbf--- x\r\n+++ \"b/caf\\303\\251 k.cu\"\t\r\n@@ -0,0 +1,2 @@\r\n+a\r\n+b");
  EXPECT_THAT(lines_in(selection, "/p/café k.cu"), ElementsAre(1, 2));
  EXPECT_THAT(
      lines_in(of_diff("--- k.cu.orig\t2025-01-01\n+++ k.cu\t2025-01-02\n@@ -5 +5 @@\n-a\n+b\n"), "/p/k.cu"),
      ElementsAre(5));
}

TEST(LineSelection, AnEmptyDiffHoldsNothing) { EXPECT_THAT(lines_in(of_diff("\n"), "k.cu"), IsEmpty()); }

TEST(LineSelection, WhatIsNoWholeDiffIsRefused) {
  EXPECT_THROW(of_diff("k.cu | 3 ++-\n"), Refusal);
  EXPECT_THROW(of_diff("+++ b/k.cu\n@@ -1,3 +1,3 @@\n same\n"), Refusal);
  EXPECT_THROW(of_diff("+++ b/k.cu\n@@ -1,2 +1,2 @@\nsame\n"), Refusal);
  EXPECT_THROW(of_diff("+++ b/k.cu\n@@@ -1 -1 +1 @@@\n"), Refusal);
}

TEST(LineSelection, RangesAddUp) {
  LineSelection selection;
  selection.add_range("k.cu:3-4");
  selection.add_range("p/k.cu:9");
  EXPECT_THAT(lines_in(selection, "/p/k.cu"), ElementsAre(3, 4, 9));
  for (const char* bad : {"k.cu:", "k.cu:4-3", "k.cu:3-", "k.cu:3x"})
    EXPECT_THROW(selection.add_range(bad), Refusal) << bad;
}

}  // namespace
}  // namespace warpfuzz
