#include "harness/libfuzzer/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <random>

#include "device/control.hpp"
#include "harness/session/console.hpp"
#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz::libfuzzer {
namespace {

std::vector<std::string> patterns_in(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::vector<std::string> patterns;
  for (std::string_view rest = text; !trim(rest).empty();) patterns.emplace_back(take_word(rest));
  if (patterns.empty()) patterns.emplace_back("*");
  return patterns;
}

/// Returns nothing unless the bytes are a sound case file, or an artefact with a sound heading.
std::optional<Artefact> named_artefact(std::string_view bytes) {
  try {
    if (has_artefact_heading(bytes)) return read_artefact(bytes);
    if (!has_case_heading(bytes)) return std::nullopt;
    CaseFile saved = case_from_text(bytes, "the input");
    return Artefact{
        saved.target, saved.device.empty() ? "default" : saved.device, {.choices = saved.choices}};
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

bool has_target(const std::string& name) {
  const Targets targets = all_targets();
  return std::ranges::find(targets, name, &Property::name) != targets.end();
}

std::string model_or_own(const Artefact& artefact) {
  try {
    return std::string(device::device_model_named(artefact.device).name);
  } catch (const Refusal&) {
    return devices_of(target_named(artefact.target), "").front();
  }
}

bool runs_on(const std::string& target, const std::string& device) {
  return !devices_of(target_named(target), device).empty();
}

}  // namespace

Selection::Selection()
    : family_(family_of(patterns_in(environment_variable("WARPFUZZ_TARGETS")))),
      pinned_(environment_variable("WARPFUZZ_DEVICE")) {
  draws_device_ = pinned_ == "any";
  if (draws_device_) pinned_.clear();
  if (!pinned_.empty()) pinned_ = device::device_model_named(pinned_).name;
}

Artefact Selection::decode(std::string_view bytes) const {
  const std::optional<Artefact> saved = has_artefact_heading(bytes) ? std::nullopt : named_artefact(bytes);
  return saved ? decode_artefact(encode_artefact(*saved), family_) : decode_artefact(bytes, family_);
}

Artefact Selection::decode_as_named(std::string_view bytes) const {
  std::optional<Artefact> named = named_artefact(bytes);
  Artefact artefact = named && has_target(named->target) ? std::move(*named) : decode(bytes);
  artefact.device = pinned_.empty() ? model_or_own(artefact) : pinned_;
  return artefact;
}

std::string Selection::search_device(const Invocation& invocation) const {
  if (!pinned_.empty()) return pinned_;
  if (draws_device_ && !invocation.merges()) {
    Rng rng(invocation.seed() != 0 ? invocation.seed() : std::random_device()());
    const FamilyMember& member = family_[rng.below(family_.size())];
    return member.devices[rng.below(member.devices.size())];
  }
  const std::string usual(device::device_models().front().name);
  const auto takes_usual = [&](const FamilyMember& member) { return runs_on(member.target, usual); };
  return std::ranges::any_of(family_, takes_usual) ? usual : family_.front().devices.front();
}

Targets Selection::targets_on(const std::string& device) const {
  Targets targets;
  for (const FamilyMember& member : family_) {
    if (runs_on(member.target, device)) {
      targets.push_back(&target_named(member.target));
    } else {
      Console().warn(fmt::format("{} is left out, since it does not run on {}", member.target, device));
    }
  }
  if (targets.empty()) throw Refusal(fmt::format("none of the targets runs on {}", device));
  return targets;
}

void refuse_newer_input(std::string_view bytes, const std::string& path) {
  const bool is_case = !has_artefact_heading(bytes) && has_case_heading(bytes);
  try {
    refuse_newer_artefact(bytes);
    if (is_case) case_from_text(bytes, path);
  } catch (const NewerFormat& newer) {
    throw NewerFormat(is_case ? newer.what() : fmt::format("{}: {}", path, newer.what()));
  } catch (const Refusal&) {
    // A seed that -max_len has cut runs as a bare script, and so must its replay.
    return;
  }
}

std::string foreign_target_of(std::string_view bytes) {
  const std::optional<Artefact> named = named_artefact(bytes);
  return named && !has_target(named->target) ? named->target : "";
}

}  // namespace warpfuzz::libfuzzer
