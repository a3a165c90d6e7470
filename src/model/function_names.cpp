#include "model/function_names.hpp"

#include <algorithm>
#include <cctype>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Returns the length of the bracketed group that starts `text`. Within round brackets, `<` and `>` may be
/// operators.
size_t group_length(std::string_view text) {
  int angles = 0;
  int others = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(' || c == '[' || c == '{') ++others;
    if (c == ')' || c == ']' || c == '}') --others;
    if (others == 0 && c == '<') ++angles;
    if (others == 0 && c == '>') --angles;
    if (angles == 0 && others == 0) return i + 1;
  }
  return text.size();
}

/// Returns the length of the operator's name that starts `text`, such as "operator<<" or "operator bool";
/// else zero.
size_t operator_length(std::string_view text) {
  constexpr std::string_view kWord = "operator";
  if (!skip(text, kWord) || text.empty() || is_name_character(text[0])) return 0;
  if (text.starts_with("()") || text.starts_with("[]")) return kWord.size() + 2;
  if (text[0] == ' ') return kWord.size() + std::min(text.find_first_of("(<"), text.size());
  const std::string_view symbol = text.substr(0, text.find_first_not_of("+-*/%^&|~!=<>,"));
  // In "operator+<int>" the last sign opens the template arguments.
  const bool opens_arguments = symbol.size() > 1 && symbol.back() == '<' && symbol.size() < text.size() &&
                               is_name_character(text[symbol.size()]);
  return kWord.size() + symbol.size() - (opens_arguments ? 1 : 0);
}

std::string function_name(std::string_view text, bool keep_arguments) {
  std::string name;
  while (!text.empty()) {
    if (skip(text, "(anonymous namespace)::")) continue;
    const char c = text[0];
    const size_t as_operator = name.empty() || !is_name_character(name.back()) ? operator_length(text) : 0;
    const bool is_group = c == '(' || c == '<' || c == '[' || c == '{';
    const std::string_view token =
        text.substr(0, is_group ? group_length(text) : std::max<size_t>(as_operator, 1));
    text.remove_prefix(token.size());
    if (c == '{') {
      name += "{lambda}";
    } else if (c == '(') {
      while (skip(text, " const") || skip(text, " volatile") || skip(text, " &&") || skip(text, " &"))
        continue;
    } else if (c == ' ') {
      // What came before was the return type, unless template arguments or a "[clone]" follow.
      if (!text.starts_with('<') && !text.starts_with('[')) name.clear();
    } else if (!is_group || (c == '<' && keep_arguments)) {
      name += token;
    }
  }
  return name;
}

}  // namespace

std::string plain_function_name(std::string_view demangled) { return function_name(demangled, false); }

std::string instance_name(std::string_view demangled) { return function_name(demangled, true); }

std::string kernel_title(std::string_view demangled) {
  constexpr size_t kMaxLength = 120;
  std::string name = instance_name(demangled);
  if (name.size() > kMaxLength) name = plain_function_name(demangled) + "<...>";
  return name;
}

bool matches_kernel(const std::string& glob, std::string_view demangled) {
  const auto matches = [&](const std::string& name) {
    return matches_glob(glob, name) || matches_glob("*::" + glob, name);
  };
  return !demangled.empty() && (matches(plain_function_name(demangled)) || matches(instance_name(demangled)));
}

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace warpfuzz
