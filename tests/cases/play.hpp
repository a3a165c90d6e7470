#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cases/recorder.hpp"

namespace warpfuzz {

using Body = std::function<void(Case&)>;

struct Played {
  CaseStatus status = CaseStatus::Ran;
  Choices choices;
  Digest digest;
  std::string notes;
  std::vector<Finding> findings;
};

/// Runs a property in this process, described.
inline Played play(const Body& body, const Script& script, std::optional<Digest> expected = std::nullopt) {
  static const auto kTrace = std::make_unique<Trace>();
  Played played;
  CaseRecorder recorder(script, *kTrace,
                        {.describe = true, .expected = expected, .on_finding = [&](Finding finding) {
                           played.findings.push_back(std::move(finding));
                         }});
  try {
    Case c(recorder);
    body(c);
  } catch (const CaseEnded&) {
    played.status = recorder.status();
  }
  played.choices = decode_choices(kTrace->choices.view());
  played.digest = kTrace->digest;
  played.notes = kTrace->notes.view();
  return played;
}

inline void play_fresh(int cases, const Body& body) {
  for (int seed = 1; seed <= cases; ++seed) play(body, {.seed = static_cast<uint64_t>(seed)});
}

}  // namespace warpfuzz
