#include "instructions/recording.hpp"

#include <fmt/core.h>

#include <cmath>
#include <sstream>

namespace warpfuzz::testing {
namespace {

constexpr std::string_view kArrow = " => ";
constexpr size_t kExactWidth = 90;
/// A digest says nothing about results that may differ a little, so every ninth of those is kept.
constexpr size_t kApproximateStep = 9;
constexpr size_t kMostCasesNamed = 6;

size_t step_between_cases(const Form& form, bool all_cases) {
  return form.tolerance && !all_cases ? kApproximateStep : 1;
}

std::vector<uint64_t> words_of_case(const Form& form, std::span<const uint64_t> words, size_t index) {
  std::vector<uint64_t> picked;
  for (size_t at = index; at < words.size(); at += form.cases()) picked.push_back(words[at]);
  return picked;
}

std::string in_hexadecimal(const std::vector<uint64_t>& words) {
  std::string text;
  for (const uint64_t word : words) text += fmt::format("{}{:x}", text.empty() ? "" : ",", word);
  return text;
}

bool is_near(double expected, double actual, const Tolerance& tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return expected == actual;
  return std::abs(expected - actual) <= tolerance.relative * std::abs(expected) + tolerance.absolute;
}

bool agree(const Form& form, const std::vector<uint64_t>& expected, const std::vector<uint64_t>& actual) {
  if (!form.tolerance || expected.size() != actual.size()) return expected == actual;
  for (size_t i = 0; i < expected.size(); ++i) {
    const OperandKind kind(form.results[i]);
    for (uint32_t element = 0; element < kind.elements; ++element) {
      if (!is_near(kind.value(expected[i], element), kind.value(actual[i], element), *form.tolerance))
        return false;
    }
  }
  return true;
}

}  // namespace

uint32_t digest_of(std::span<const uint64_t> results) {
  uint64_t state = 0;
  for (const uint64_t word : results) {
    state = (state + word + 1) * 0x9e3779b97f4a7c15;
    state ^= state >> 32;
  }
  return static_cast<uint32_t>(state);
}

std::string recording_line(const Form& form, std::span<const uint64_t> results, bool all_cases) {
  const size_t width = all_cases || form.tolerance ? SIZE_MAX : kExactWidth;
  const size_t step = step_between_cases(form, all_cases);
  std::string cases;
  for (size_t index = 0; index < form.cases() && cases.size() < width; index += step)
    cases += ' ' + in_hexadecimal(words_of_case(form, results, index));
  return fmt::format("{}{}{:08x}:{}", form.name, kArrow, digest_of(results), cases);
}

std::map<std::string, Recording> read_recordings(const std::filesystem::path& file) {
  std::map<std::string, Recording> recordings;
  for (const std::string& line : read_lines(file)) {
    const size_t arrow = line.find(kArrow);
    Recording& recording = recordings[line.substr(0, arrow)];
    std::istringstream words(line.substr(arrow + kArrow.size()));
    words >> std::hex >> recording.digest;
    words.ignore();
    char separator = 0;
    for (uint64_t word = 0; words.get(separator) >> word; recording.cases.back().push_back(word)) {
      if (separator == ' ') recording.cases.emplace_back();
    }
  }
  return recordings;
}

std::string describe_differences(const Form& form, const Recording& recorded,
                                 std::span<const uint64_t> results) {
  std::string named;
  size_t count = 0;
  const size_t step = step_between_cases(form, recorded.cases.size() == form.cases());
  for (size_t shown = 0; shown < recorded.cases.size(); ++shown) {
    const size_t index = shown * step;
    const std::vector<uint64_t> actual = words_of_case(form, results, index);
    if (agree(form, recorded.cases[shown], actual) || ++count > kMostCasesNamed) continue;
    named += fmt::format("\n  case {}: operands {}: expected {}, actual {}", index,
                         in_hexadecimal(words_of_case(form, input_words(form), index)),
                         in_hexadecimal(recorded.cases[shown]), in_hexadecimal(actual));
  }
  if (count != 0)
    return fmt::format("{}: {} of {} cases differ{}", form.name, count, recorded.cases.size(), named);
  if (form.tolerance || recorded.digest == digest_of(results)) return {};
  return fmt::format("{}: a case after the first {} differs. Record with --all to see which.", form.name,
                     recorded.cases.size());
}

}  // namespace warpfuzz::testing
