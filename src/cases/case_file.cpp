#include "cases/case_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "cases/literals/held_literal.hpp"
#include "cases/literals/text.hpp"
#include "cases/trace.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::string_view kHeading = "warpfuzz case ";
constexpr uint64_t kVersion = 1;
/// The limit is high because a case file may hold a user's matrices.
constexpr size_t kMaxFileBytes = size_t{4} << 30;

/// No trace has room for more choices than this.
constexpr size_t kMaxChoices = size_t{1} << 20;

template <typename T, typename... Base>
T parse_number(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) {
    throw Refusal(fmt::format("'{}' is not a valid number", printable(text.substr(0, 40))));
  }
  return value;
}

/// Writes a label for a case file. Bytes that would not read back as they are become %XX.
std::string label_text(std::string_view label) {
  std::string text;
  for (size_t i = 0; i < label.size(); ++i) {
    const auto byte = static_cast<uint8_t>(label[i]);
    const bool is_plain = byte == ' '
                              ? i > 0 && i + 1 < label.size()
                              : byte > ' ' && byte < 0x7f &&
                                    std::string_view("%#={}|").find(label[i]) == std::string_view::npos;
    text += is_plain ? std::string(1, label[i]) : fmt::format("%{:02X}", byte);
  }
  return text;
}

std::string parse_label(std::string_view text) {
  std::string label;
  for (size_t i = 0; i < text.size(); i += text[i] == '%' ? 3 : 1) {
    label += text[i] == '%' ? static_cast<char>(parse_number<uint8_t>(text.substr(i + 1, 2), 16)) : text[i];
  }
  return label;
}

std::string value_text(const Choice& choice) {
  if (choice.type == ChoiceType::Boolean) return choice.value != 0 ? "true" : "false";
  if (choice.type == ChoiceType::Literal) return literal_text(choice);
  if (choice.type == ChoiceType::Extent)
    return fmt::format("{}  # {}", label_text(choice.text), choice.value);
  if (choice.type == ChoiceType::Real) return fmt::format("real {}", choice.real());
  if (choice.type == ChoiceType::Bytes) {
    std::string text = "bytes";
    for (const char byte : choice.text) text += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
    return text;
  }
  return choice.text.empty() ? fmt::format("{}", choice.value)
                             : fmt::format("{}  # {}", choice.value, printable(choice.text));
}

void parse_value(std::string_view text, Choice& choice) {
  std::string_view rest = text;
  const std::string_view word = take_word(rest);
  if (word == "real") {
    choice.type = ChoiceType::Real;
    choice.set_real(parse_number<double>(rest));
  } else if (word == "bytes") {
    choice.type = ChoiceType::Bytes;
    while (!rest.empty()) choice.text += static_cast<char>(parse_number<uint8_t>(take_word(rest), 16));
  } else if (word == kNumberWord) {
    parse_literal_number(rest, choice);
  } else if (is_extent_text(text)) {
    choice.type = ChoiceType::Extent;
    choice.text = parse_label(text);
  } else if (text == "true" || text == "false") {
    choice.type = ChoiceType::Boolean;
    choice.value = text == "true" ? 1 : 0;
  } else {
    choice.value =
        text.starts_with('-') ? Wide{parse_number<int64_t>(text)} : Wide{parse_number<uint64_t>(text)};
  }
}

std::string choices_text(const Choices& choices) {
  std::string text;
  size_t depth = 0;
  const auto close_spans = [&](size_t to_depth) {
    while (depth > to_depth) text += std::string(2 * depth--, ' ') + "}\n";
  };
  for (const Choice& choice : choices) {
    close_spans(choice.depth);
    text += std::string(2 * (depth + 1), ' ') + label_text(choice.label);
    text += choice.type == ChoiceType::Span ? " {\n" : " = " + value_text(choice) + "\n";
    if (choice.type == ChoiceType::Span) ++depth;
  }
  close_spans(0);
  return text;
}

class Parser {
 public:
  /// Takes the line if it is part of a matrix, and says whether it did. Its `Refusal` already names the file
  /// and line.
  bool read_matrix_line(std::string_view line, size_t number, const std::string& file_name) {
    if (!matrix_ || is_ignored(line)) return false;
    if (matrix_->add(line, number)) return true;
    matrix_->finish(saved_.choices.back(), file_name);
    matrix_.reset();
    return false;
  }

  void read_line(std::string_view line, size_t number) {
    if (is_ignored(line)) return;
    if (part_ == Part::Heading) return read_heading(line);
    if (part_ == Part::Fields) return read_field(line);
    if (part_ == Part::Choices) return read_choice(trim(line.substr(0, line.find('#'))), number);
    throw Refusal("there is text after the end of the choices");
  }

  CaseFile finish() {
    if (part_ == Part::Heading) throw Refusal("the file is empty");
    if (part_ != Part::End) throw Refusal("the file ends before its choices do");
    if (saved_.target.empty()) throw Refusal("the case names no target");
    return std::move(saved_);
  }

 private:
  enum class Part : uint8_t { Heading, Fields, Choices, End };

  static bool is_ignored(std::string_view line) { return line.empty() || line.starts_with('#'); }

  void read_heading(std::string_view line) {
    if (!is_format_heading(line, "case", kVersion))
      throw Refusal(fmt::format("not a case file: it should start with '{}{}'", kHeading, kVersion));
    part_ = Part::Fields;
  }

  void read_field(std::string_view rest) {
    const std::string_view name = take_word(rest);
    if (name == "target") {
      saved_.target = rest;
    } else if (name == "device") {
      saved_.device = rest;
    } else if (name == "signature") {
      saved_.signature = rest;
    } else if (name == "digest") {
      const auto hash = parse_number<uint64_t>(take_word(rest), 16);
      saved_.digest = {hash, parse_number<uint64_t>(rest)};
    } else if (name == "choices" && rest == "{") {
      part_ = Part::Choices;
    } else {
      throw Refusal(fmt::format("'{}' is no field of a case", printable(name.substr(0, 40))));
    }
  }

  void read_choice(std::string_view line, size_t number) {
    if (line == "}") {
      if (depth_-- == 0) part_ = Part::End;
      return;
    }
    if (depth_ > Trace::kMaxDepth)
      throw Refusal(fmt::format("the nesting is over the limit of {} spans", Trace::kMaxDepth));
    if (saved_.choices.size() == kMaxChoices)
      throw Refusal(fmt::format("the case is over the limit of {}", counted(kMaxChoices, "choice")));
    const bool is_span = line.ends_with('{');
    const size_t label_end = is_span ? line.size() - 1 : line.find('=');
    if (label_end == std::string_view::npos) throw Refusal("expected 'LABEL = VALUE', 'LABEL {' or '}'");
    Choice choice = {is_span ? ChoiceType::Span : ChoiceType::Integer, depth_,
                     parse_label(trim(line.substr(0, label_end)))};
    const std::string_view value = trim(line.substr(label_end + 1));
    if (value == kMatrixWord) matrix_.emplace(number);
    if (!is_span && !matrix_) parse_value(value, choice);
    if (is_span) ++depth_;
    saved_.choices.push_back(std::move(choice));
  }

  CaseFile saved_;
  Part part_ = Part::Heading;
  uint32_t depth_ = 0;
  /// It gathers the last choice's matrix, until a line without a bar comes.
  std::optional<MatrixLines> matrix_;
};

}  // namespace

bool has_case_heading(std::string_view bytes) {
  return bytes.substr(0, 64).find(kHeading) != std::string_view::npos;
}

std::string case_to_text(const CaseFile& saved) {
  std::string text =
      fmt::format("{}{}\ntarget {}\ndevice {}\n", kHeading, kVersion, saved.target, saved.device);
  if (saved.digest) text += fmt::format("digest {:016x} {}\n", saved.digest->hash, saved.digest->parts);
  if (!saved.signature.empty()) text += fmt::format("signature {}\n", printable(saved.signature));
  for (const std::string& comment : saved.comments) text += fmt::format("# {}\n", printable(comment));
  return text + "choices {\n" + choices_text(saved.choices) + "}\n";
}

CaseFile case_from_text(std::string_view text, const std::string& file_name) {
  LineCursor lines(text);
  const auto at_this_line = [&](const auto& step) {
    try {
      return step();
    } catch (const NewerFormat& error) {
      throw NewerFormat(fmt::format("{}:{}: {}", file_name, lines.number(), error.what()));
    } catch (const Refusal& error) {
      throw Refusal(fmt::format("{}:{}: {}", file_name, std::max<size_t>(lines.number(), 1), error.what()));
    }
  };
  Parser parser;
  while (lines.next()) {
    const std::string_view line = trim(lines.line());
    if (!parser.read_matrix_line(line, lines.number(), file_name))
      at_this_line([&] { parser.read_line(line, lines.number()); });
  }
  return at_this_line([&] { return parser.finish(); });
}

CaseFile load_case(const std::string& path) { return case_from_text(read_file(path, kMaxFileBytes), path); }

std::string save_case(const CaseFile& saved, const std::string& folder, std::string_view prefix) {
  const std::string text = case_to_text(saved);
  uint64_t hash = 0;
  for (const char c : text) hash = scramble(hash + static_cast<uint8_t>(c));
  std::string path =
      std::filesystem::path(folder) / fmt::format("{}{:010x}{}", prefix, hash >> 24, kCaseExtension);
  write_file_atomically(path, text);
  return path;
}

std::vector<std::string> case_files_in(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  try {
    if (!fs::exists(folder)) return paths;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == kCaseExtension && entry.is_regular_file())
        paths.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw Refusal(fmt::format("cannot list {}: {}", folder, error.code().message()));
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace warpfuzz
