#include "reports/text.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "reports/files.hpp"
#include "reports/signature.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxFrames = 5;
constexpr size_t kMaxSites = 8;
constexpr size_t kMaxKernelName = 120;
constexpr std::string_view kAlarm = "1;31";
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";

std::string position_text(const Dim3& at) {
  return at.y == 0 && at.z == 0 ? std::to_string(at.x) : fmt::format("({}, {}, {})", at.x, at.y, at.z);
}

std::string extent_text(const Dim3& size) {
  return size.y == 1 && size.z == 1 ? std::to_string(size.x)
                                    : fmt::format("({}, {}, {})", size.x, size.y, size.z);
}

/// "a::b::" of "void a::b::kernel<int>(int*)".
std::string namespace_of(const std::string& kernel) {
  const std::string name = plain_function_name(kernel);
  const size_t last = name.rfind("::");
  return last == std::string::npos ? "" : name.substr(0, last + 2);
}

std::string launch_text(const Finding& finding) {
  std::string name = instance_name(finding.kernel);
  if (name.size() > kMaxKernelName) name = plain_function_name(finding.kernel) + "<...>";
  if (!finding.launch) return name;
  const LaunchShape& launch = *finding.launch;
  const std::string shared =
      launch.dynamic_shared_bytes == 0 ? "" : fmt::format(", {}", launch.dynamic_shared_bytes);
  return fmt::format("{} <<<{}, {}{}>>>", name, extent_text(launch.grid), extent_text(launch.block), shared);
}

std::string frame_text(const SourceFrame& frame, const std::string& implied_namespace) {
  std::string function = plain_function_name(frame.function);
  if (function.starts_with(implied_namespace)) function.erase(0, implied_namespace.size());
  std::string place = short_path(frame.file);
  if (frame.line != 0) place += fmt::format(":{}", frame.line);
  if (frame.line == 0 && frame.ptx_line != 0) place = fmt::format("PTX line {}", frame.ptx_line);
  return place.empty() || function.empty() ? place + function : fmt::format("{} in {}", place, function);
}

std::string device_text(const ReportedFinding& reported) {
  if (reported.schedule.value_or(0) == 0) return reported.device;
  return fmt::format("{}, schedule {}", reported.device, *reported.schedule);
}

std::string dependence_text(std::string_view subject, const std::optional<Dependence>& dependence) {
  if (!dependence) return "";
  return fmt::format("{} {}: {}\n", subject, dependence->matters ? "matters" : "does not matter",
                     dependence->detail);
}

std::string group_text(const std::vector<std::string>& cases) {
  if (cases.size() < 2) return join(cases, "");
  return fmt::format("{} and {}", cases[0], counted(cases.size() - 1, "other case"));
}

class Writer {
 public:
  Writer(SourceLines& sources, bool colour) : sources_(sources), colour_(colour) {}

  std::string write(const ReportedFinding& reported) {
    namespace_ = namespace_of(reported.finding.kernel);
    write_heading(reported);
    write_sites(reported.finding);
    write_facts(reported);
    return text_;
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text)) : printable(text);
  }

  void write_heading(const ReportedFinding& reported) {
    const Finding& finding = reported.finding;
    text_ += paint(kAlarm, name_of(finding.kind));
    if (finding.host_side) text_ += " (host-side)";
    if (finding.unproven) text_ += " (unproven)";
    if (!reported.target.empty()) text_ += " in " + paint(kBold, reported.target);
    text_ += "\n";
    for (const std::string_view line : split_lines(finding.message)) text_ += "  " + printable(line) + "\n";
  }

  void write_sites(const Finding& finding) {
    size_t shown = 0;
    for (const Site& site : finding.sites) {
      if (site.stack.empty() && !site.thread) continue;
      if (shown == 0) text_ += "\n";
      if (++shown <= kMaxSites) write_site(site);
    }
    if (shown > kMaxSites) text_ += fmt::format("  and {}\n", counted(shown - kMaxSites, "more place"));
  }

  void write_site(const Site& site) {
    text_ += "  " + paint(kBold, site.role.empty() ? "here" : site.role);
    if (site.thread) {
      text_ += fmt::format(", thread {} of block {}", position_text(site.thread->thread),
                           position_text(site.thread->block));
    }
    text_ += "\n";
    const SourceFrame* blamed = blamed_frame(site);
    if (blamed == nullptr) return;
    text_ += fmt::format("    at {}\n", printable(frame_text(*blamed, namespace_)));
    const std::string source = sources_.text(blamed->file, blamed->line);
    if (!source.empty()) {
      text_ += fmt::format("    {} {}\n", paint(kFaint, fmt::format("{:>6} |", blamed->line)),
                           paint(kBold, source));
    }
    const auto first = static_cast<size_t>(blamed - site.stack.data());
    for (size_t i = first + 1; i < std::min(site.stack.size(), first + kMaxFrames); ++i) {
      text_ += "    " + paint(kFaint, "from " + frame_text(site.stack[i], namespace_)) + "\n";
    }
  }

  void write_facts(const ReportedFinding& reported) {
    const Finding& finding = reported.finding;
    text_ += "\n";
    write_fact("kernel", launch_text(finding));
    write_fact("input", join(reported.input, "\n"));
    write_fact("expected", finding.expected);
    write_fact("actual", finding.actual);
    write_fact("device", device_text(reported));
    write_fact("depends", dependence_text("the schedule", reported.on_schedule) +
                              dependence_text("the device model", reported.on_device));
    write_fact("from", group_text(reported.cases));
    write_fact("related", join(reported.related, "\n"));
    if (reported.flaky) {
      write_fact("flaky", fmt::format("came back in {} of {} fresh runs", reported.flaky->failures,
                                      reported.flaky->attempts));
    }
    const SourceFrame* blamed = blamed_frame(finding);
    if (blamed != nullptr && blamed->line == 0 && blamed->ptx_line != 0) {
      write_fact("hint", "compile with nvcc -lineinfo to see source lines");
    }
    write_fact("replay", reported.replay_command);
    if (text_.ends_with("\n\n")) text_.pop_back();
  }

  void write_fact(std::string_view name, const std::string& value) {
    for (const std::string_view line : split_lines(value)) {
      text_ += fmt::format("  {} {}\n", paint(kFaint, fmt::format("{:<9}", name)), printable(line));
      name = "";
    }
  }

  SourceLines& sources_;
  bool colour_;
  std::string namespace_;  ///< The kernel's, which frames need not repeat.
  std::string text_;
};

}  // namespace

bool wants_colour(int file_descriptor) {
  const char* refused = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(file_descriptor) != 0 && (refused == nullptr || *refused == '\0') && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

std::string finding_to_text(const ReportedFinding& reported, SourceLines& sources, bool colour) {
  return Writer(sources, colour).write(reported);
}

std::string findings_tally(const FindingLog& log) {
  std::string tally = log.findings().empty() ? "no findings" : counted(log.findings().size(), "finding");
  if (log.suppressed() > 0) tally += fmt::format(", {} suppressed", log.suppressed());
  if (!log.known().empty()) tally += fmt::format(", {} known from the baseline", log.known().size());
  return tally;
}

}  // namespace warpfuzz
