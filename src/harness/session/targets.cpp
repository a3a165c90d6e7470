#include "harness/session/targets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <deque>

#include "device/control.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"
#include "support/suggestions.hpp"

namespace warpfuzz {
namespace {

std::deque<Property>& registry() {
  static std::deque<Property> properties;
  return properties;
}

std::string& registration_error() {
  static std::string message;
  return message;
}

/// Names become folder names and words of a command.
void validate(const Property& target) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const auto is_allowed = [&](char c) { return is_word(c) || c == '-' || c == '.' || c == '+'; };
  if (target.name.empty() || !is_word(target.name[0]) || !std::ranges::all_of(target.name, is_allowed)) {
    throw Refusal(fmt::format(
        "'{}' cannot name a property: use letters, digits, '_' and, after the first, '-', '.' and '+'",
        target.name));
  }
  if (!target.run) throw Refusal(fmt::format("the property '{}' has no function", target.name));
  for (const std::string& device : target.devices) device::device_model_named(device);
}

bool selects(const std::string& pattern, const Property& target) {
  const size_t plus = pattern.find('+');
  if (is_planted(target) != (plus != std::string::npos)) return false;
  const std::string as_family =
      pattern.substr(0, plus) + ".*" + (is_planted(target) ? pattern.substr(plus) : "");
  return matches_glob(pattern, target.name) || matches_glob(as_family, target.name);
}

/// Families and correct targets come first, so that they win a tie.
std::string target_suggestion(const std::string& word, std::string_view otherwise = "") {
  std::vector<std::string> names;
  for (const Property& target : registry()) {
    const size_t plus = target.name.find('+');
    const std::string family = target.name.substr(0, std::min(target.name.find('.'), plus));
    if (plus == std::string::npos) names.insert(names.begin(), {family, target.name});
    if (plus != std::string::npos)
      names.insert(names.end(), {target.name, family + target.name.substr(plus)});
  }
  return suggestion(word, names, otherwise);
}

}  // namespace

void register_property(Property property) { registry().push_back(std::move(property)); }

bool detail::run_block(void (*block)()) noexcept {
  try {
    block();
  } catch (const std::exception& error) {
    registration_error() = fmt::format("a WARPFUZZ_REGISTER block threw: {}", error.what());
  } catch (...) {
    registration_error() = "a WARPFUZZ_REGISTER block threw";
  }
  return true;
}

void clear_targets() { registry().clear(); }

bool is_planted(const Property& target) { return target.name.find('+') != std::string::npos; }

Targets all_targets() {
  if (!registration_error().empty()) throw Refusal(registration_error());
  Targets targets;
  for (const Property& target : registry()) {
    validate(target);
    targets.push_back(&target);
  }
  std::ranges::sort(targets, {}, &Property::name);
  const auto twin = std::ranges::adjacent_find(targets, {}, &Property::name);
  if (twin != targets.end()) throw Refusal(fmt::format("two properties are named '{}'", (*twin)->name));
  return targets;
}

const Property& target_named(const std::string& name) {
  const auto found = std::ranges::find(registry(), name, &Property::name);
  if (found != registry().end()) return *found;
  const auto member =
      std::ranges::find_if(registry(), [&](const Property& target) { return selects(name, target); });
  if (member != registry().end())
    throw Refusal(fmt::format("'{}' is a pattern; name one target, such as '{}'", name, member->name));
  if (name.starts_with("program.") && fuzzed_program() == nullptr)
    throw Refusal(
        fmt::format("'{}' is a whole program; name it and its arguments after --, as for 'fuzz'", name));
  throw Refusal(fmt::format("this program has no target '{}'{}", name, target_suggestion(name)));
}

Targets select_targets(const std::vector<std::string>& patterns) {
  Targets targets = all_targets();
  if (targets.empty())
    throw Refusal("this program has no properties; the linker drops those in a static library");
  const std::vector<std::string> wanted = patterns.empty() ? std::vector<std::string>{"*"} : patterns;
  for (const std::string& pattern : wanted) {
    if (std::ranges::any_of(targets, [&](const Property* target) { return selects(pattern, *target); }))
      continue;
    throw Refusal(fmt::format("no target matches '{}'{}", pattern,
                              target_suggestion(pattern, "; 'list' and 'list --planted' name them")));
  }
  std::erase_if(targets, [&](const Property* target) {
    return std::ranges::none_of(wanted,
                                [&](const std::string& pattern) { return selects(pattern, *target); });
  });
  return targets;
}

std::vector<std::string> devices_of(const Property& target, const std::string& pinned) {
  if (target.devices.empty())
    return {pinned.empty() ? std::string(device::device_models().front().name) : pinned};
  std::vector<std::string> devices;
  for (const std::string& device : target.devices) {
    const std::string_view name = device::device_model_named(device).name;
    if (pinned.empty() || name == pinned) devices.emplace_back(name);
  }
  return devices;
}

}  // namespace warpfuzz
