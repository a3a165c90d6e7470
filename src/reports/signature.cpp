#include "reports/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace warpfuzz {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The length of the bracketed group that starts `text`. Within round brackets, `<` and `>` may be operators.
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

/// The length of the operator's name that starts `text`, such as "operator<<" or "operator bool"; else zero.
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

/// "sum" for "ns::sum<int>(int*)::{lambda(int)#1}::operator()(int)".
std::string written_name(const std::string& function) {
  std::string name = plain_function_name(function);
  name.resize(std::min(name.size(), name.find("::{lambda}")));
  return name.substr(name.rfind(':') + 1);
}

/// How many lines of its function, above it, read as the frame's line does. The function starts at the
/// nearest line that has its name before a bracket.
size_t repeats_above(const SourceFrame& frame, const std::string& text, SourceLines& sources) {
  constexpr uint32_t kLongestFunction = 500;
  const std::string head = written_name(frame.function) + "(";
  if (head.size() == 1 || text.find(head) != std::string::npos) return 0;
  size_t repeats = 0;
  for (uint32_t line = frame.line - 1; line > 0 && frame.line - line < kLongestFunction; --line) {
    const std::string above = sources.text(frame.file, line);
    const size_t at = above.find(head);
    if (at != std::string::npos && (at == 0 || !is_name_character(above[at - 1]))) return repeats;
    repeats += above == text ? 1 : 0;
  }
  return 0;
}

/// The number in the name of a `WARPFUZZ_REGISTER` block changes as blocks move.
std::string without_block_number(std::string name) {
  constexpr std::string_view kBlock = "warpfuzz_register_";
  const size_t start = name.find(kBlock);
  if (start == std::string::npos) return name;
  const size_t number = start + kBlock.size();
  return name.erase(number - 1, name.find_first_not_of("0123456789", number) - number + 1);
}

std::string place_of(const Finding& finding, const SourceFrame* frame, SourceLines& sources) {
  if (frame != nullptr && frame->line != 0) {
    std::string text = sources.text(frame->file, frame->line);
    const size_t repeats = text.empty() ? 0 : repeats_above(*frame, text, sources);
    if (!text.empty()) return repeats == 0 ? text : fmt::format("{}|#{}", text, repeats + 1);
    return fmt::format("{}:{}", frame->file.substr(frame->file.rfind('/') + 1), frame->line);
  }
  if (frame != nullptr && frame->ptx_line != 0) return fmt::format("PTX line {}", frame->ptx_line);
  return finding.label;
}

}  // namespace

std::string plain_function_name(std::string_view demangled) { return function_name(demangled, false); }

std::string instance_name(std::string_view demangled) { return function_name(demangled, true); }

const SourceFrame* blamed_frame(const Finding& finding) {
  return finding.sites.empty() ? nullptr : blamed_frame(finding.sites.front());
}

std::string signature_of(const Finding& finding, SourceLines& sources) {
  std::string signature(name_of(finding.kind));
  if (finding.kind == FindingKind::WrongResult) return signature + "|" + finding.label;
  const SourceFrame* frame = blamed_frame(finding);
  const bool has_function = frame != nullptr && !frame->function.empty();
  const std::string function =
      without_block_number(plain_function_name(has_function ? frame->function : finding.kernel));
  const std::string place = place_of(finding, frame, sources);
  if (!function.empty()) signature += "|" + function;
  if (!place.empty()) signature += "|" + place;
  return signature;
}

std::optional<FindingKind> kind_in_signature(std::string_view signature) {
  return finding_kind_named(signature.substr(0, signature.find('|')));
}

}  // namespace warpfuzz
