#include "reports/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/function_names.hpp"
#include "reports/missing_barriers.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

/// Returns the lines that take part, each with the calls that led there.
std::set<std::string> places_of(const Finding& finding) {
  std::set<std::string> places;
  for (const Site& site : finding.sites) {
    if (site.stack.empty() || is_background(site)) continue;
    std::string place;
    for (const SourceFrame* frame : call_path_of(site)) {
      place += frame->line != 0 ? fmt::format("{}:{} ", frame->file, frame->line)
                                : fmt::format("{}@{} ", frame->function, frame->ptx_line);
    }
    places.insert(place);
  }
  return places;
}

bool share_a_place(const Finding& one, const Finding& other) {
  const std::set<std::string> places = places_of(one);
  return std::ranges::any_of(places_of(other), [&](const std::string& at) { return places.contains(at); });
}

bool is_symptom(const Finding& finding) {
  return finding.kind == FindingKind::WrongResult || finding.kind == FindingKind::Crash;
}

/// A product in too narrow a type and a warp mask that names too many lanes are mistakes of the line itself.
/// Which of its callers shows them depends on the input alone.
bool is_mistake_of_its_line(const Finding& finding) {
  if (blamed_frame(finding) == nullptr) return false;
  const bool waits = finding.kind == FindingKind::SyncMisuse || finding.kind == FindingKind::Hang;
  return finding.kind == FindingKind::IndexOverflow ||
         (waits && finding.sites[0].role.find(" with mask ") != std::string::npos);
}

bool share_a_faulty_line(const Finding& one, const Finding& other) {
  if (one.kind != other.kind || !is_mistake_of_its_line(one) || !is_mistake_of_its_line(other)) return false;
  const SourceFrame& a = *blamed_frame(one);
  const SourceFrame& b = *blamed_frame(other);
  return a.line != 0 && a.line == b.line && a.file == b.file &&
         plain_function_name(one.kernel) == plain_function_name(other.kernel);
}

/// One missing barrier or wait makes many lines race.
bool are_twins(const Finding& one, const Finding& other) {
  if (one.kind != other.kind || is_symptom(one)) return false;
  if (one.gap && other.gap) return lack_one_barrier(one, other);
  return share_a_faulty_line(one, other) || share_a_place(one, other) ||
         (is_race(one.kind) && !one.memory.empty() && one.memory == other.memory);
}

Relation relation_of(std::span<const Finding> findings, const std::vector<Relation>& earlier) {
  const size_t own = earlier.size();
  const Finding& finding = findings[own];
  if (own == 0) return {};
  if (is_symptom(finding)) return {Standing::Symptom, 0};
  for (size_t i = 0; i < own; ++i) {
    if (are_twins(findings[i], finding)) return earlier[i];
  }
  for (size_t i = 0; i < own; ++i) {
    if (share_a_place(findings[i], finding)) return {Standing::Echo, earlier[i].cause};
  }
  return {Standing::Later, own};
}

}  // namespace

std::vector<Relation> relate(std::span<const Finding> findings) {
  std::vector<Relation> relations;
  while (relations.size() < findings.size()) relations.push_back(relation_of(findings, relations));
  return relations;
}

std::string identity_of(const Finding& finding, SourceLines& sources) {
  if (!finding.unproven) return signature_of(finding, sources);
  return fmt::format("{}|{}", name_of(finding.kind), plain_function_name(finding.kernel));
}

std::string sides_of(const Finding& finding) {
  const std::set<std::string> places = places_of(finding);
  if (!is_race(finding.kind) || places.size() < 2) return "";
  std::string sides(name_of(finding.kind));
  for (const std::string& place : places) sides += "|" + place;
  return sides;
}

bool have_one_cause(const Finding& first, const Finding& other) {
  return lack_one_barrier(first, other) || share_a_faulty_line(first, other);
}

bool may_explain_others(const Finding& finding) { return finding.gap || is_mistake_of_its_line(finding); }

bool is_race(FindingKind kind) { return kind == FindingKind::DataRace || kind == FindingKind::StreamRace; }

bool is_slow_hang(const Finding& finding) {
  return finding.kind == FindingKind::Hang && (finding.unproven || finding.host_side);
}

}  // namespace warpfuzz
