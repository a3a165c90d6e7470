#include "reports/output/sanitizer_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <functional>

#include "model/function_names.hpp"
#include "reports/output/text.hpp"
#include "reports/signature.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// ClusterFuzz takes the kind from any tool whose name ends so.
constexpr std::string_view kTool = "WarpfuzzSanitizer";

/// ClusterFuzz cuts names here.
constexpr size_t kLongestName = 80;

/// ClusterFuzz reads a name up to the first blank or bracket, and takes a plus sign for an offset.
std::string as_one_word(std::string text) {
  const auto is_kept = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view(":.-{}~").find(static_cast<char>(c)) != std::string::npos;
  };
  std::ranges::replace_if(text, std::not_fn(is_kept), '_');
  return text;
}

struct Frame {
  uint32_t ptx_line = 0;  ///< It stands for the address.
  std::string name;
  std::string place;
};

Frame frame_of(const SourceFrame& frame, const Finding& finding) {
  const std::string name = plain_function_name(frame.function.empty() ? finding.kernel : frame.function);
  Frame result = {frame.ptx_line, name.empty() ? "unknown" : as_one_word(name)};
  if (frame.line != 0)
    result.place = fmt::format(
        "{}:{}", printable(std::filesystem::path(frame.file).lexically_normal().string()), frame.line);
  return result;
}

std::string with_line(const std::string& name, uint32_t line) {
  const std::string text = fmt::format("{}:{}", name, line);
  return text.substr(text.size() - std::min(text.size(), kLongestName));
}

/// ClusterFuzz tells bugs apart by the names of their top frames alone. So the first name also holds what the
/// signature goes by: the line, or else the label.
std::vector<Frame> frames_of(const ReportedFinding& reported) {
  const Finding& finding = reported.finding;
  const SourceFrame* blamed = blamed_frame(finding);
  std::vector<Frame> frames;
  if (blamed == nullptr || finding.kind == FindingKind::WrongResult)
    frames.push_back({.name = as_one_word(reported.target + "::" + finding.label), .place = "(property)"});
  if (blamed == nullptr) return frames;
  const std::vector<SourceFrame>& stack = finding.sites.front().stack;
  for (auto frame = stack.begin() + (blamed - stack.data()); frame != stack.end(); ++frame) {
    frames.push_back(frame_of(*frame, finding));
    const uint32_t line = frame->line != 0 ? frame->line : frame->ptx_line;
    if (frames.size() == 1 && line != 0) frames.back().name = with_line(frames.back().name, line);
  }
  return frames;
}

std::string with_blank_before(const std::string& text) { return text.empty() ? "" : " " + text; }

}  // namespace

std::string finding_to_sanitizer_text(const ReportedFinding& reported, SourceLines& sources, int process) {
  const std::string_view kind = name_of(reported.finding.kind);
  // ClusterFuzzLite quotes from the first tool that it knows up to the summary.
  std::string text = fmt::format("=={}== ERROR: libFuzzer: warpfuzz has a finding\n{}\n", process,
                                 finding_to_text(reported, sources, false));
  // This line makes ClusterFuzz forget whatever it took the text above for. A finding holds no address.
  text += fmt::format("=={}==ERROR: {}: {} on unknown address 0x000000000000\n", process, kTool, kind);
  const std::vector<Frame> frames = frames_of(reported);
  for (size_t i = 0; i < frames.size(); ++i) {
    text += fmt::format("    #{} 0x{:012x} in {}{}\n", i, frames[i].ptx_line, frames[i].name,
                        with_blank_before(frames[i].place));
  }
  return text + fmt::format("\n{}{}\nSUMMARY: {}: {}{} in {}\n", kDedupMark, printable(reported.signature),
                            kTool, kind, with_blank_before(frames[0].place), frames[0].name);
}

}  // namespace warpfuzz
