#include "harness/export/expectation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

namespace warpfuzz {
namespace {

using transcript::Download;

std::optional<long double> number_in(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const long double number = std::strtold(terminated.c_str(), &end);
  return !text.empty() && *end == '\0' ? std::optional(number) : std::nullopt;
}

/// Says whether the bytes are a `T` that prints as `shown`.
template <class T>
bool holds(std::string_view bytes, long double shown) {
  if (bytes.size() != sizeof(T)) return false;
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  if constexpr (std::is_floating_point_v<T>)
    return value == static_cast<T>(shown) || (std::isnan(value) && std::isnan(shown));
  return value == shown;
}

/// A finding has its numbers only as text. Zero is of every type, so the expected value must fit too.
std::string_view type_of(std::string_view bytes, long double actual, long double expected, bool has_floats) {
  const bool is_whole = expected == std::floor(expected) && std::isfinite(expected);
  if (actual != 0 || has_floats || !is_whole) {
    if (holds<float>(bytes, actual)) return "float";
    if (holds<double>(bytes, actual)) return "double";
  }
  if (!is_whole || (actual == 0 && has_floats)) return "";
  if (holds<int32_t>(bytes, actual) && expected <= INT32_MAX) return "int32_t";
  if (holds<int64_t>(bytes, actual) && expected <= INT64_MAX) return "int64_t";
  if (holds<uint8_t>(bytes, actual) && expected >= 0) return "uint8_t";
  return holds<uint32_t>(bytes, actual) ? "uint32_t" : holds<uint64_t>(bytes, actual) ? "uint64_t" : "";
}

std::string literal_of(std::string_view text, long double number) {
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number > 0 ? "INFINITY" : "-INFINITY";
  return fmt::format("{}{}L", text, text.find_first_of(".eEpP") != std::string_view::npos ? "" : ".0");
}

/// Gives the test of an element against the value that was expected, if both are plain numbers.
std::string element_test(const Finding& finding, const transcript::WrongElement& element,
                         std::string_view bytes, bool has_floats) {
  constexpr std::string_view kBound = " +/- ";
  const size_t split = finding.expected.find(kBound);
  const std::string value = finding.expected.substr(0, split);
  const std::string margin =
      split == std::string::npos ? "0" : finding.expected.substr(split + kBound.size());
  const std::optional<long double> actual = number_in(finding.actual);
  const std::optional<long double> expected = number_in(value);
  const std::optional<long double> bound = number_in(margin);
  if (!actual || !expected || !bound || (value + margin).find_first_of("xX") != std::string::npos) return "";
  const std::string_view type = type_of(bytes, *actual, *expected, has_floats);
  if (type.empty()) return "";
  // The text of a float names the nearest number of its own type.
  const std::string cast = *bound == 0 && (type == "float" || type == "double") ? std::string(type) : "";
  const std::string literal = literal_of(value, *expected);
  return fmt::format("differs<{}>(result{}, {}, {}, {})", type, element.step, element.offset,
                     cast.empty() ? literal : fmt::format("{}({})", cast, literal),
                     literal_of(margin, *bound));
}

std::string_view sanitizer_tool(const Finding& finding) {
  switch (finding.kind) {
    case FindingKind::OutOfBounds:
    case FindingKind::UseAfterFree:
    case FindingKind::Misaligned:
    case FindingKind::IndexOverflow:
    case FindingKind::IllegalAddress: return "memcheck";
    case FindingKind::UninitializedRead: return "initcheck";
    case FindingKind::DataRace: return "racecheck";
    case FindingKind::SyncMisuse: return "synccheck";
    default: return "";
  }
}

}  // namespace

std::set<size_t> result_steps(const transcript::Transcript& transcript, const Finding& finding) {
  if (finding.kind != FindingKind::WrongResult) return {};
  if (transcript.wrong_element) return {transcript.wrong_element->step};
  std::set<size_t> steps;
  for (size_t index = 0; index < transcript.steps.size(); ++index) {
    const auto* download = std::get_if<Download>(&transcript.steps[index].action);
    if (download != nullptr && download->data.relocations.empty()) steps.insert(index);
  }
  return steps;
}

std::string verdict_text(const transcript::Transcript& transcript, const Finding& finding, DataText& text) {
  const auto finish = [&](std::string_view test, const std::string& otherwise) {
    return fmt::format("  return finish({}, {},\n                {});\n", test,
                       string_literal(finding.message.substr(0, finding.message.find('\n'))),
                       string_literal(otherwise));
  };
  if (finding.kind != FindingKind::WrongResult)
    return fmt::format("  return finish(false, \"\", {});\n",
                       string_literal(fmt::format("the card has reported no fault; the {} may need: {}",
                                                  name_of(finding.kind), showing_command(finding))));
  const auto bytes_of = [&](size_t step) {
    return std::get<Download>(transcript.steps[step].action).data.bytes;
  };
  const std::string differently =
      "the card's result is not the emulator's wrong one, which does not make it right";
  if (const auto& element = transcript.wrong_element) {
    const std::string bytes = bytes_of(element->step).substr(element->offset, element->size);
    if (const std::string test = element_test(finding, *element, bytes, text.has_floats()); !test.empty())
      return finish(test, "the result is right");
    return finish(
        fmt::format("repeats(result{}, {}, {})", element->step, element->offset, text.data({bytes})),
        differently);
  }
  std::string code = "  bool is_wrong = true;\n";
  for (const size_t step : result_steps(transcript, finding))
    code += fmt::format("  is_wrong &= repeats(result{}, 0, {});\n", step, text.data({bytes_of(step)}));
  return code + finish("is_wrong", differently);
}

std::string showing_command(const Finding& finding) {
  if (finding.kind == FindingKind::Hang) return "timeout 10 ./reproducer";
  if (finding.kind == FindingKind::StreamRace) return "warpfuzz run -- ./reproducer";
  const std::string_view tool = sanitizer_tool(finding);
  return tool.empty() ? "./reproducer" : fmt::format("compute-sanitizer --tool {} ./reproducer", tool);
}

std::string_view outlook(const Finding& finding) {
  switch (finding.kind) {
    case FindingKind::WrongResult: return "It exits with 1 if the result is wrong.";
    case FindingKind::Hang: return "THE KERNEL MAY NEVER END. Run it only on a card that may be reset.";
    case FindingKind::StreamRace:
      return "No tool of NVIDIA's sees races between streams, and a card may happen to keep the order.";
    case FindingKind::DataRace:
      return "That tool sees races only in shared memory, and only among the accesses that it knows.";
    case FindingKind::UninitializedRead: return "That tool sees unset bytes only in global memory.";
    default: return "It exits with 1 if the card itself reports a fault.";
  }
}

}  // namespace warpfuzz
