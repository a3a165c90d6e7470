#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "reports/documents/page_parts.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kRunsDrawn = 6;
// These bound the plotting area within a picture of 340 by 150.
constexpr double kLeft = 46;
constexpr double kRight = 318;
constexpr double kTop = 12;
constexpr double kBottom = 126;
/// Coverage rises fast and then seldom, so time is on a logarithmic scale, which starts here.
constexpr double kFirstSecond = 0.001;

struct Tick {
  double seconds;
  std::string_view name;
};
constexpr std::array kTicks = {
    Tick{0.001, "1 ms"}, Tick{0.01, "10 ms"}, Tick{0.1, "0.1 s"}, Tick{1, "1 s"},      Tick{10, "10 s"},
    Tick{60, "1 min"},   Tick{600, "10 min"}, Tick{3600, "1 h"},  Tick{43200, "12 h"}, Tick{604800, "7 d"}};

using Measure = uint64_t CoveragePoint::*;

/// `Chart` is one measure of one target, with a line for each run.
class Chart {
 public:
  /// The scale goes up to `full` at least.
  Chart(std::span<const Timeline> timelines, Measure measure, uint64_t full) : measure_(measure), top_(full) {
    for (const Timeline& timeline : timelines) {
      if (timeline.points->back().*measure > 0) timelines_.push_back(timeline);
    }
    if (timelines_.size() > kRunsDrawn) timelines_.erase(timelines_.begin(), timelines_.end() - kRunsDrawn);
    for (const Timeline& timeline : timelines_) {
      for (const CoveragePoint& point : *timeline.points) {
        top_ = std::max(top_, point.*measure);
        longest_ = std::max(longest_, point.seconds - timeline.points->front().seconds);
      }
    }
  }

  std::string figure(const std::string& target, std::string_view what) const {
    if (timelines_.empty()) return "";
    std::string lines;
    for (const Timeline& timeline : timelines_) lines += line(timeline, &timeline == &timelines_.back());
    return fmt::format(
        "<figure class=\"card chart\"><figcaption><code>{0}</code><span>{1} {2}</span></figcaption>\n"
        "<svg viewBox=\"0 0 340 150\" role=\"img\" aria-label=\"{2} of {0} over "
        "time\">\n{3}{4}</svg></figure>\n",
        markup_text(target), with_commas(timelines_.back().points->back().*measure_), what, axes(), lines);
  }

 private:
  double x(double seconds) const {
    return kLeft + (kRight - kLeft) * std::log(std::max(seconds / kFirstSecond, 1.0)) /
                       std::log(longest_ / kFirstSecond);
  }
  double y(uint64_t count) const {
    return kBottom - (kBottom - kTop) * static_cast<double>(count) / static_cast<double>(top_);
  }

  std::string axes() const {
    constexpr double kTickWidth = 38;
    std::string svg;
    for (const uint64_t count : {uint64_t{0}, top_ / 2, top_}) {
      svg += fmt::format(
          "<path class=\"rule\" d=\"M{} {:.1f}H{}\"/><text x=\"{}\" y=\"{:.1f}\" "
          "text-anchor=\"end\">{}</text>\n",
          kLeft, y(count), kRight, kLeft - 6, y(count) + 4, with_commas(count));
    }
    double taken = -kTickWidth;
    for (const Tick& tick : kTicks) {
      if (tick.seconds > longest_ || x(tick.seconds) < taken + kTickWidth) continue;
      taken = x(tick.seconds);
      svg += fmt::format(
          "<path class=\"rule\" d=\"M{0:.1f} {1}v4\"/><text x=\"{0:.1f}\" y=\"{2}\" "
          "text-anchor=\"middle\">{3}</text>\n",
          taken, kBottom, kBottom + 17, tick.name);
    }
    return svg;
  }

  std::string line(const Timeline& timeline, bool is_last) const {
    const std::vector<CoveragePoint>& points = *timeline.points;
    std::string path = fmt::format("M{} {}", kLeft, kBottom);
    for (const CoveragePoint& point : points)
      path += fmt::format("H{:.1f}V{:.1f}", x(point.seconds - points.front().seconds), y(point.*measure_));
    const std::string area = is_last ? fmt::format("<path class=\"area\" d=\"{}V{}z\"/>", path, kBottom) : "";
    return fmt::format("{}<path class=\"series{}\" d=\"{}\"><title>{}, {}: {} after {}</title></path>\n",
                       area, is_last ? " last" : "", path, markup_text(timeline.run->origin.command),
                       utc_text(timeline.run->started), with_commas(points.back().*measure_),
                       counted(points.back().cases, "case"));
  }

  std::vector<Timeline> timelines_;
  Measure measure_;
  uint64_t top_;
  double longest_ = 10 * kFirstSecond;
};

}  // namespace

std::string timelines_section(const Report& report) {
  std::string charts;
  for (const auto& [name, summary] : report.targets) {
    const std::string edges = Chart(summary.timelines, &CoveragePoint::edges, 0).figure(name, "edges");
    charts += !edges.empty() ? edges
                             : Chart(summary.timelines, &CoveragePoint::lines, summary.total.lines.total())
                                   .figure(name, "lines");
  }
  const char* note = charts.empty()
                         ? "No run of check or fuzz has measured coverage."
                         : "The PTX edges that fuzzing reached, or else source lines, from each target's "
                           "first case on. The last "
                           "run is in colour. A curve that still rises at its end asks for more time.";
  return fmt::format(
      "<section id=\"timelines\"><h2>Coverage over time</h2>\n<p class=\"note\">{}</p>\n<div "
      "class=\"grid\">\n{}</div></section>\n",
      note, charts);
}

}  // namespace warpfuzz
