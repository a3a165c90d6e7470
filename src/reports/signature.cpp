#include "reports/signature.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/function_names.hpp"

namespace warpfuzz {
namespace {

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
