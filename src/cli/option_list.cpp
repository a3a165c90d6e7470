#include "cli/option_list.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <span>

#include "support/errors.hpp"
#include "support/suggestions.hpp"

namespace warpfuzz {
namespace {

/// Shows an option's value by name, and nothing of CLI11's types and counts.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_expected_min() == 0 ? "" : " " + option->get_type_name();
  }
};

void apply_named(const std::string& name, const OptionList::Apply& apply, const std::string& value) {
  try {
    apply(value);
  } catch (const Refusal& refusal) {
    throw Refusal(fmt::format("{}: {}", name, refusal.what()));
  }
}

/// Names the first of the words that CLI11 has passed over and that looks like an option. The result is empty
/// if none does.
std::string unknown_option(const CLI::App& app, const std::string& see_help) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  for (const std::string& word : app.remaining()) {
    const std::string name = word.substr(0, word.find('='));
    if (name.starts_with('-'))
      return fmt::format("'{}' is no option{}", name, suggestion(name, names, see_help));
  }
  return "";
}

}  // namespace

void OptionList::flag(std::string name, std::string help, std::function<void()> apply) {
  options_.push_back(
      {std::move(name), "", std::move(help), [apply = std::move(apply)](const std::string&) { apply(); }});
}

void OptionList::value(std::string name, std::string value_name, std::string help, Apply apply) {
  options_.push_back({std::move(name), std::move(value_name), std::move(help), std::move(apply)});
}

void OptionList::value(std::string name, std::string value_name, std::string help, std::string& into) {
  value(std::move(name), std::move(value_name), std::move(help), [&into](const std::string& text) {
    if (text.empty()) throw Refusal("the value is empty");
    into = text;
  });
}

void OptionList::operands(const std::string& name, std::string help, std::vector<std::string>& into,
                          bool required) {
  options_.push_back(
      {name, name, std::move(help), [&into](const std::string& word) { into.push_back(word); }, required});
}

bool OptionList::parse(const std::string& command, const std::string& summary, const std::string& example,
                       const std::vector<std::string>& arguments) const {
  CLI::App app(summary, command);
  app.formatter(std::make_shared<PlainFormatter>());
  app.footer("Example:\n  " + example);
  // The words after "--" may be another program's, and CLI11 would take one in square brackets for a list.
  const auto separator = std::ranges::find(arguments, "--");
  const std::span verbatim(separator == arguments.end() ? separator : separator + 1, arguments.end());
  const Option* operands = nullptr;
  for (const Option& option : options_) {
    const auto apply = [&option](const std::string& value) { apply_named(option.name, option.apply, value); };
    const std::string group = option.hidden ? "" : "Options";
    if (option.value_name.empty()) {
      app.add_flag_callback(option.name, [apply] { apply(""); }, option.help)->group(group);
      continue;
    }
    CLI::Option* added =
        app.add_option(option.name)->description(option.help)->type_name(option.value_name)->group(group);
    added->required(option.required && verbatim.empty())->take_all()->each(apply);
    if (added->get_positional()) operands = &option;
    added->get_positional() ? added->expected(-1)->allow_extra_args() : added->trigger_on_parse();
  }
  if (operands == nullptr && !verbatim.empty()) throw Refusal(fmt::format("'{}' takes no operands", command));
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(separator), arguments.rend()));
    for (const std::string& word : verbatim) operands->apply(word);
  } catch (const CLI::CallForHelp&) {
    const std::string help = app.help();
    fmt::print("{}{}", help, help.ends_with('\n') ? "" : "\n");
    return false;
  } catch (const CLI::ParseError& error) {
    const std::string see_help = fmt::format("; see '{} --help'", command);
    const std::string unknown = unknown_option(app, see_help);
    throw Refusal(unknown.empty() ? error.what() + see_help : unknown);
  }
  return true;
}

}  // namespace warpfuzz
