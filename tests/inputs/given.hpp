#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cases/literals/held_literal.hpp"
#include "cases/recorder.hpp"
#include "harness/replay/input_fit.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

using Body = std::function<void(Case&)>;

/// Runs a property in this process, as a worker would.
inline Outcome run_here(const Body& body, const Script& script, bool describe = true) {
  static const auto kTrace = std::make_unique<Trace>();
  Outcome outcome;
  const auto on_finding = [&](Finding finding) { outcome.findings.push_back(std::move(finding)); };
  CaseRecorder recorder(script, *kTrace, {.describe = describe, .on_finding = on_finding});
  try {
    Case c(recorder);
    body(c);
  } catch (const CaseEnded&) {
    outcome.report.status = recorder.status();
  }
  outcome.choices = decode_choices(kTrace->choices.view(), script.choices);
  outcome.digest = kTrace->digest;
  outcome.input_data = decode_named_inputs(kTrace->input_data.view());
  outcome.fit_events = decode_fit_events(kTrace->fit_events.view());
  for (const std::string_view line : split_lines(kTrace->notes.view())) outcome.notes.emplace_back(line);
  return outcome;
}

/// Runs it on these files, as `replay --input` would.
inline Outcome run_on(const Body& body, std::vector<Literal> files, uint64_t seed = 0) {
  Choices inputs(files.size(), {.type = ChoiceType::Input});
  for (size_t i = 0; i < files.size(); ++i) set_literal(inputs[i], std::move(files[i]));
  InputFit fit(inputs, [&](const Script& script) { return run_here(body, script); });
  const Outcome simplest = fit.run(0);
  return seed == 0 ? simplest : fit.run(seed);
}

}  // namespace warpfuzz
