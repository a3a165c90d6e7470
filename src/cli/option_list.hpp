#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

/// `OptionList` holds a command's options as data. It keeps CLI11, which is slow to compile, to one file.
class OptionList {
 public:
  /// Takes an option's value. It may throw a `Refusal`, which is prefixed with the option's name.
  using Apply = std::function<void(const std::string& value)>;

  explicit OptionList(std::string_view command) : command_(command) {}

  const std::string& command() const { return command_; }

  void flag(std::string name, std::string help, std::function<void()> apply);
  /// An option with one value each time it is given. `apply` gets them in the order of the command line.
  void value(std::string name, std::string value_name, std::string help, Apply apply);
  void value(std::string name, std::string value_name, std::string help, std::string& into);
  /// Leaves the option that was declared last out of the help and the suggestions.
  void hide_last() { options_.back().hidden = true; }
  /// Declares the words that are no options, and all those after `--`.
  void operands(const std::string& name, std::string help, std::vector<std::string>& into,
                bool required = false);

  /// Applies `arguments`, or prints the help and returns false. Throws a `Refusal` for bad usage.
  bool parse(const std::string& command, const std::string& summary, const std::string& example,
             const std::vector<std::string>& arguments) const;

 private:
  struct Option {
    std::string name;
    std::string value_name;  ///< A flag has no value, and leaves this empty.
    std::string help;
    Apply apply;
    bool required = false;
    bool hidden = false;
  };

  std::string command_;
  std::vector<Option> options_;
};

}  // namespace warpfuzz
