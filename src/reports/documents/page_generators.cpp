#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "reports/documents/page_parts.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMostRows = 8;

struct Share {
  std::string name;
  uint64_t times;
};

/// `Distribution` is what one label's draws came to.
struct Distribution {
  /// Numbers come in their order, and then the other values from the commonest down.
  std::vector<Share> shares;
  bool has_numbers = false;
  uint64_t total = 0;
  uint64_t most = 0;

  double of_most(const Share& share) const {
    return 100 * static_cast<double>(share.times) / static_cast<double>(most);
  }
  std::string percent(const Share& share) const {
    const double value = 100 * static_cast<double>(share.times) / static_cast<double>(total);
    return value < 0.1 ? "&lt;0.1%"
                       : fmt::format("{:.{}f}%", value, value < 10 || (value > 99 && value < 100) ? 1 : 0);
  }
};

std::string_view range_start(std::string_view name) { return name.substr(0, name.find("..")); }
std::string_view range_end(std::string_view name) {
  return name.substr(name.rfind("..") == std::string_view::npos ? 0 : name.rfind("..") + 2);
}

/// Returns where a number or a range starts; NaN for a name.
double number_of(std::string_view name) {
  const std::string start(range_start(name));
  char* end = nullptr;
  const double number = std::strtod(start.c_str(), &end);
  return start.empty() || *end != '\0' ? NAN : number;
}

Distribution distribution_of(const DrawCounts::Classes& classes) {
  Distribution distribution;
  std::multimap<std::pair<bool, double>, Share> ordered;
  for (const auto& [name, times] : classes) {
    const double number = number_of(name);
    ordered.emplace(std::pair(std::isnan(number), std::isnan(number) ? -static_cast<double>(times) : number),
                    Share{name, times});
    distribution.has_numbers = distribution.has_numbers || !std::isnan(number);
    distribution.total += times;
    distribution.most = std::max(distribution.most, times);
  }
  for (const auto& [rank, share] : ordered) distribution.shares.push_back(share);
  return distribution;
}

std::string rows(const Distribution& distribution) {
  std::string html;
  for (const Share& share : distribution.shares) {
    html += fmt::format(
        "<span title=\"{0}\">{0}</span><span class=\"bar\"><i "
        "style=\"width:{1:.0f}%\"></i></span><span>{2}</span>\n",
        markup_text(share.name), distribution.of_most(share), distribution.percent(share));
  }
  return fmt::format("<div class=\"rows\">\n{}</div>", html);
}

std::string columns(const Distribution& distribution) {
  const std::vector<Share>& shares = distribution.shares;
  std::string html;
  for (const Share& share : shares) {
    html += fmt::format("<span title=\"{}: {}\"><i{} style=\"height:{:.0f}%\"></i></span>",
                        markup_text(share.name), distribution.percent(share),
                        range_start(share.name) == share.name ? "" : " class=\"range\"",
                        distribution.of_most(share));
  }
  const Share& commonest = *std::ranges::find(shares, distribution.most, &Share::times);
  return fmt::format(
      "<div class=\"histogram\">{}</div>\n<div "
      "class=\"ends\"><span>{}</span><span>{}</span></div><p>commonest: {} ({})</p>",
      html, markup_text(range_start(shares.front().name)), markup_text(range_end(shares.back().name)),
      markup_text(commonest.name), distribution.percent(commonest));
}

std::string label_figure(const std::string& label, const DrawCounts::Classes& classes) {
  const Distribution distribution = distribution_of(classes);
  return fmt::format(
      "<figure class=\"draws\"><figcaption><code>{}</code><span>{}</span></figcaption>\n{}</figure>\n",
      markup_text(label), counted(distribution.total, "draw"),
      distribution.has_numbers && classes.size() > kMostRows ? columns(distribution) : rows(distribution));
}

std::string target_part(const TargetRecord& target, bool is_open) {
  std::string figures;
  for (const auto& [label, classes] : target.draws.labels()) figures += label_figure(label, classes);
  return fmt::format(
      "<details class=\"source\"{}><summary><code>{}</code><span>{} in a sample of {}</span></summary>\n<div "
      "class=\"packed\">\n{}</div></details>\n",
      is_open ? " open" : "", markup_text(target.target), counted(target.draws.labels().size(), "label"),
      counted(target.draws.cases(), "case"), figures);
}

}  // namespace

std::string generators_section(const Report& report) {
  const auto most_sampled = std::ranges::max_element(
      report.targets, {}, [](const auto& target) { return target.second.total.draws.cases(); });
  std::string html;
  for (const auto& [name, summary] : report.targets) {
    if (!summary.total.draws.labels().empty())
      html += target_part(summary.total, name == most_sampled->first);
  }
  return fmt::format(
      "<section id=\"generators\"><h2>What the generators made</h2>\n<p "
      "class=\"note\">{}</p>\n{}</section>\n",
      html.empty() ? "No run of check or fuzz has counted draws."
                   : "The values drawn under each label. A pale column is a range of values; for whole "
                     "numbers above 8, each is twice as wide as the last. What never came has no column. "
                     "Point at one for its values.",
      html.empty() ? "" : "<div class=\"card\">\n" + html + "</div>");
}

}  // namespace warpfuzz
