#include "reports/grouping.hpp"

#include <gmock/gmock.h>

#include <set>

#include "cases/artefact.hpp"
#include "common/errors.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Findings = std::vector<Finding>;

/// The first line is the blamed one.
Finding at(FindingKind kind, std::initializer_list<uint32_t> lines, const std::string& memory = "") {
  Finding finding = {.kind = kind, .label = "sums"};
  if (!memory.empty())
    finding.message = "nothing orders the write at offset 4 of " + memory + " with the read";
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
            "data-race|k:1 0; ?out-of-bounds|k:5 0; ?wrong-result|sums 0; ");
  EXPECT_EQ(groups_of({{race(1, 2), wrong}, {wrong}}), "data-race|k:1 0; wrong-result|sums 1; ");
}

TEST(Grouping, TwinRacesAreOneGroupWhicheverComesFirst) {
  const Finding one = race(1, 2, "'tile'");
  const Finding other = race(3, 4, "'tile'");
  EXPECT_EQ(groups_of({{one, other}, {other, one}, {other}}), "data-race|k:3 0 1 2; ");
  EXPECT_EQ(groups_of({{race(1, 2), race(3, 2)}, {race(3, 2), race(1, 2)}}), "data-race|k:1 0 1; ");
}

TEST(Grouping, RacesThatEachComeWithoutTheOtherAreTwoGroups) {
  const Finding one = race(1, 2, "'tile'");
  const Finding other = race(3, 2, "'tile'");
  EXPECT_EQ(groups_of({{one, other}, {one}, {other}}), "data-race|k:1 0 1; data-race|k:3 0 2; ");
}

TEST(Grouping, AHangThatTheBudgetEndedIsKnownByItsKernel) {
  Findings hangs = {at(FindingKind::Hang, {1}), at(FindingKind::Hang, {2})};
  for (Finding& hang : hangs) {
    hang.kernel = "void spin<int>(int*)";
    hang.unproven = true;
  }
  EXPECT_EQ(groups_of({{hangs[0]}, {hangs[1]}}), "hang|spin 0 1; ");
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

}  // namespace
}  // namespace warpfuzz
