#include "reports/grouping.hpp"

#include <gmock/gmock.h>

namespace warpfuzz {
namespace {

using Findings = std::vector<Finding>;

/// The first line is the blamed one.
Finding at(FindingKind kind, std::initializer_list<uint32_t> lines, const std::string& memory = "") {
  Finding finding = {.kind = kind, .label = "sums"};
  finding.memory = memory;
  for (const uint32_t line : lines) finding.sites.push_back({.stack = {{.file = "k", .line = line}}});
  return finding;
}

Finding race(uint32_t write, uint32_t read, const std::string& memory = "") {
  return at(FindingKind::DataRace, {write, read}, memory);
}

/// Such as "data-race|k:1 0 1; ?wrong-result|sums 1; ", where "?" marks a suspect.
std::string groups_of(const std::vector<Findings>& cases) {
  SourceLines sources;
  std::vector<std::vector<Mark>> marks(cases.size());
  std::vector<const std::vector<Mark>*> pointers(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) pointers[i] = &(marks[i] = marks_of(cases[i], sources));
  std::string text;
  for (const Group& group : group_cases(pointers)) {
    text += (group.standing == Standing::First ? "" : "?") + group.identity;
    for (const size_t number : group.cases) text += " " + std::to_string(number);
    text += "; ";
  }
  return text;
}

TEST(Grouping, AnEchoAtTheSameLineFoundsNoGroupUnlessItComesAlone) {
  const Finding overrun = at(FindingKind::OutOfBounds, {2});
  const Findings overflow = {at(FindingKind::IndexOverflow, {1, 2}), overrun};
  EXPECT_EQ(groups_of({overflow, overflow}), "index-overflow|k:1 0 1; ");
  EXPECT_EQ(groups_of({overflow, {overrun}}), "index-overflow|k:1 0; out-of-bounds|k:2 1; ");
}

TEST(Grouping, WhatNeverComesFirstIsOnlyASuspect) {
  const Finding wrong = at(FindingKind::WrongResult, {9});
  EXPECT_EQ(groups_of({{race(1, 2), at(FindingKind::OutOfBounds, {5}), wrong}}),
            "data-race|k:1|with k:2 0; ?out-of-bounds|k:5 0; ?wrong-result|sums 0; ");
  EXPECT_EQ(groups_of({{race(1, 2), wrong}, {wrong}}), "data-race|k:1|with k:2 0; wrong-result|sums 1; ");
}

TEST(Grouping, TwinRacesAreOneGroupWhicheverComesFirst) {
  const Finding one = race(1, 2, "'tile'");
  const Finding other = race(3, 4, "'tile'");
  EXPECT_EQ(groups_of({{one, other}, {other, one}, {other}}), "data-race|k:3|with k:4 0 1 2; ");
  EXPECT_EQ(groups_of({{race(1, 2), race(3, 2)}, {race(3, 2), race(1, 2)}}), "data-race|k:1|with k:2 0 1; ");
}

TEST(Grouping, RacesThatEachComeWithoutTheOtherAreTwoGroups) {
  const Finding one = race(1, 2, "'tile'");
  const Finding other = race(3, 2, "'tile'");
  EXPECT_EQ(groups_of({{one, other}, {one}, {other}}),
            "data-race|k:1|with k:2 0 1; data-race|k:3|with k:2 0 2; ");
}

TEST(Grouping, AHangThatTheBudgetEndedIsKnownByItsKernel) {
  Findings hangs = {at(FindingKind::Hang, {1}), at(FindingKind::Hang, {2})};
  for (Finding& hang : hangs) {
    hang.kernel = "void spin<int>(int*)";
    hang.unproven = true;
  }
  EXPECT_EQ(groups_of({{hangs[0]}, {hangs[1]}}), "hang|spin 0 1; ");
}

}  // namespace
}  // namespace warpfuzz
