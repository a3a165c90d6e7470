#include "reports/output/text.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "model/function_names.hpp"
#include "model/library_headers.hpp"
#include "reports/signature.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxFrames = 5;
constexpr size_t kMaxSites = 8;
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

/// Returns "a::b::" for "void a::b::kernel<int>(int*)".
std::string namespace_of(const std::string& kernel) {
  const std::string name = plain_function_name(kernel);
  const size_t last = name.rfind("::");
  return last == std::string::npos ? "" : name.substr(0, last + 2);
}

std::string launch_text(const Finding& finding) {
  std::string name = kernel_title(finding.kernel);
  if (!finding.launch) return name;
  const LaunchShape& launch = *finding.launch;
  const std::string shared =
      launch.dynamic_shared_bytes == 0 ? "" : fmt::format(", {}", launch.dynamic_shared_bytes);
  return fmt::format("{} <<<{}, {}{}>>>", name, extent_text(launch.grid), extent_text(launch.block), shared);
}

std::string arguments_text(const Finding& finding) {
  std::string text;
  for (size_t i = 0; i < finding.arguments.size(); ++i)
    text += fmt::format("{}: {}\n", i + 1, finding.arguments[i]);
  return text;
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
  if (!reported.gpu.empty()) return reported.gpu;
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

std::string same_cause_text(const ReportedFinding& reported) {
  if (reported.same_cause.empty()) return "";
  return fmt::format("{} also explains {}, which --json lists",
                     reported.finding.kind == FindingKind::DataRace ? "the missing barrier" : "this line",
                     counted(reported.same_cause.size(), "other finding"));
}

/// Gives text such as " (host-side)".
std::string qualifiers_text(const Finding& finding) {
  return std::string(finding.host_side ? " (host-side)" : "") + (finding.unproven ? " (unproven)" : "");
}

bool says_anything(const Site& site) { return !site.stack.empty() || site.thread; }

/// Without lines, Thrust's own frames would fill the few that are shown.
const SourceFrame* first_shown_frame(const Site& site) {
  const SourceFrame* blamed = blamed_frame(site);
  if (blamed == nullptr || blamed->line != 0) return blamed;
  const auto users = std::ranges::find_if_not(site.stack, has_toolkit_namespace, &SourceFrame::function);
  return users == site.stack.end() ? blamed : &*users;
}

SiteText site_text(const Site& site, const std::string& implied_namespace) {
  SiteText text = {.role = site.role.empty() ? "here" : site.role, .frame = first_shown_frame(site)};
  if (site.thread) {
    text.thread = fmt::format("thread {} of block {}", position_text(site.thread->thread),
                              position_text(site.thread->block));
  }
  if (text.frame == nullptr) return text;
  text.place = frame_text(*text.frame, implied_namespace);
  const auto first = static_cast<size_t>(text.frame - site.stack.data());
  for (size_t i = first + 1; i < std::min(site.stack.size(), first + kMaxFrames); ++i)
    text.callers.push_back(frame_text(site.stack[i], implied_namespace));
  return text;
}

class Writer {
 public:
  Writer(SourceLines& sources, bool colour) : sources_(sources), colour_(colour) {}

  std::string write(const ReportedFinding& reported) {
    write_heading(reported);
    write_sites(reported.finding);
    const std::vector<Fact> facts = facts_of(reported);
    if (!facts.empty()) text_ += "\n";
    for (const Fact& fact : facts) write_fact(fact.name, fact.value);
    return text_;
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text)) : printable(text);
  }

  void write_heading(const ReportedFinding& reported) {
    const Finding& finding = reported.finding;
    text_ += paint(kAlarm, name_of(finding.kind)) + qualifiers_text(finding);
    if (!reported.target.empty()) text_ += " in " + paint(kBold, reported.target);
    text_ += "\n";
    for (const std::string_view line : split_lines(finding.message)) text_ += "  " + printable(line) + "\n";
  }

  void write_sites(const Finding& finding) {
    const std::vector<SiteText> sites = site_texts(finding);
    if (!sites.empty()) text_ += "\n";
    for (const SiteText& site : sites) write_site(site);
    const size_t more =
        static_cast<size_t>(std::ranges::count_if(finding.sites, says_anything)) - sites.size();
    if (more > 0) text_ += fmt::format("  and {}\n", counted(more, "more place"));
  }

  void write_site(const SiteText& site) {
    text_ += fmt::format("  {}{}{}\n", paint(kBold, site.role), site.thread.empty() ? "" : ", ", site.thread);
    if (site.frame == nullptr) return;
    text_ += fmt::format("    at {}\n", printable(site.place));
    const std::string source = sources_.text(site.frame->file, site.frame->line);
    if (!source.empty()) {
      text_ += fmt::format("    {} {}\n", paint(kFaint, fmt::format("{:>6} |", site.frame->line)),
                           paint(kBold, source));
    }
    for (const std::string& caller : site.callers) text_ += "    " + paint(kFaint, "from " + caller) + "\n";
  }

  void write_fact(std::string_view name, const std::string& value) {
    for (const std::string_view line : split_lines(value)) {
      text_ += fmt::format("  {} {}\n", paint(kFaint, fmt::format("{:<9}", name)), printable(line));
      name = "";
    }
  }

  SourceLines& sources_;
  bool colour_;
  std::string text_;
};

}  // namespace

bool wants_colour(int file_descriptor) {
  const char* refused = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(file_descriptor) != 0 && (refused == nullptr || *refused == '\0') && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

std::string kind_text(const Finding& finding) {
  return std::string(name_of(finding.kind)) + qualifiers_text(finding);
}

std::vector<SiteText> site_texts(const Finding& finding) {
  std::vector<SiteText> texts;
  for (const Site& site : finding.sites) {
    if (says_anything(site) && texts.size() < kMaxSites)
      texts.push_back(site_text(site, namespace_of(finding.kernel)));
  }
  return texts;
}

std::vector<Fact> facts_of(const ReportedFinding& reported) {
  const Finding& finding = reported.finding;
  std::vector<Fact> facts;
  const auto add = [&](std::string_view name, std::string value) {
    if (value.ends_with('\n')) value.pop_back();
    if (!value.empty()) facts.push_back({name, std::move(value)});
  };
  add("kernel", launch_text(finding));
  // A property's input says the same in its own terms.
  if (reported.input.empty()) add("arguments", arguments_text(finding));
  add("input", join(reported.input, "\n"));
  add("expected", finding.expected);
  add("actual", finding.actual);
  add("device", device_text(reported));
  add("gpu", reported.on_gpu);
  add("emulator", reported.on_emulator);
  add("depends", dependence_text("the schedule", reported.on_schedule) +
                     dependence_text("the device model", reported.on_device));
  add("from", group_text(reported.cases));
  add("cause", same_cause_text(reported));
  add("related", join(reported.related, "\n"));
  if (reported.flaky) {
    add("flaky",
        fmt::format("came back in {} of {} fresh runs", reported.flaky->failures, reported.flaky->attempts));
  }
  const SourceFrame* blamed = blamed_frame(finding);
  if (blamed != nullptr && blamed->line == 0 && blamed->ptx_line != 0) {
    add("hint", "compile with nvcc -lineinfo to see source lines");
  }
  add("replay", reported.replay_command);
  return facts;
}

std::string finding_to_text(const ReportedFinding& reported, SourceLines& sources, bool colour) {
  return Writer(sources, colour).write(reported);
}

std::string findings_tally(const FindingLog& log) {
  std::string tally = log.findings().empty() ? "no findings" : counted(log.findings().size(), "finding");
  if (log.suppressed() > 0) tally += fmt::format(", {} suppressed", log.suppressed());
  if (!log.known().empty()) tally += fmt::format(", {} known from the baseline", log.known_bugs());
  for (const auto& [name, places] : log.tolerated())
    tally += fmt::format(", {} let through as {}", places.size(), name);
  return tally;
}

}  // namespace warpfuzz
