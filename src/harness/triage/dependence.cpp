#include "harness/triage/dependence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/control.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/device_variants.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Names = std::vector<std::string>;

/// Returns nothing if the case cannot be judged there: it does not fit, or the model cannot run its kernels.
std::optional<bool> fails(Reproducer& reproducer, const Script& script, const std::string& device) {
  try {
    const Outcome outcome = reproducer.run(script, device);
    if (reproducer.shows_bug(outcome)) return true;
    if (outcome.report.status == CaseStatus::Ran) return false;
  } catch (const Refusal&) {
    return std::nullopt;
  }
  return std::nullopt;
}

Names models_to_try(const Property& target, Breadth breadth) {
  if (!target.devices.empty()) return devices_of(target, "");
  const std::span<const DeviceModel> models = device::device_models();
  const auto [oldest, newest] = std::ranges::minmax_element(models, {}, &DeviceModel::architecture);
  Names names;
  for (const DeviceModel& model : models) {
    if (breadth == Breadth::Full || &model == &*oldest || &model == &*newest) names.emplace_back(model.name);
  }
  return names;
}

/// A trait is to blame if the failure goes away once the failing model has the other's.
void blame_traits(Reproducer& reproducer, const Script& script, const DeviceModel& failing,
                  const DeviceModel& passing, Dependence& dependence) {
  Names blamed;
  Names differing;
  for (const DeviceTrait& trait : device_traits()) {
    if (trait.text(failing) == trait.text(passing)) continue;
    differing.emplace_back(trait.name);
    if (fails(reproducer, script, variant_name(failing.name, trait, passing.name)).value_or(true)) continue;
    dependence.limits.emplace_back(trait.name);
    blamed.push_back(fmt::format("{} is {} on {} and {} on {}", trait.name, trait.text(failing), failing.name,
                                 trait.text(passing), passing.name));
  }
  dependence.detail += blamed.empty() ? fmt::format("; {} and {} differ in {}, none of which decides alone",
                                                    failing.name, passing.name, join(differing, ", "))
                                      : "; " + join(blamed, "; ");
}

}  // namespace

std::optional<Dependence> dependence_on_schedule(Reproducer& reproducer, const Example& example,
                                                 Breadth breadth) {
  Script script = {.choices = example.outcome.choices};
  if (script.choices.empty()) return std::nullopt;
  const uint64_t own = schedule_of(script.choices);
  Recurrence rate = {1, 1};
  const uint64_t others = breadth == Breadth::Full ? 15 : 7;
  for (uint64_t i = 0; i < others; ++i) {
    script.choices[0].value = i < own ? i : i + 1;
    const std::optional<bool> failed = fails(reproducer, script, example.device);
    rate.attempts += failed.has_value() ? 1 : 0;
    rate.failures += failed.value_or(false) ? 1 : 0;
  }
  if (rate.attempts == 1) return std::nullopt;
  return Dependence{!is_solid(rate),
                    fmt::format("it fails on {} of the {} schedules tried", rate.failures, rate.attempts)};
}

std::optional<Dependence> dependence_on_device(Reproducer& reproducer, const Example& example,
                                               Breadth breadth) {
  const Script script = {.choices = example.outcome.choices};
  Names failing = {example.device};
  Names passing;
  for (const std::string& device : models_to_try(reproducer.runner().target(), breadth)) {
    if (device == example.device) continue;
    if (const std::optional<bool> failed = fails(reproducer, script, device))
      (*failed ? failing : passing).push_back(device);
  }
  if (passing.empty()) {
    if (failing.size() == 1) return std::nullopt;
    return Dependence{false, fmt::format("it fails on {0} of the {0} models tried", failing.size())};
  }
  Dependence dependence = {
      true, fmt::format("it fails on {} and not on {}", join(failing, ", "), join(passing, ", "))};
  blame_traits(reproducer, script, device::device_model_named(example.device),
               device::device_model_named(passing.front()), dependence);
  return dependence;
}

}  // namespace warpfuzz
