#include "reports/stored_finding_match.hpp"

#include <algorithm>
#include <span>

#include "model/function_names.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

using Path = std::vector<const SourceFrame*>;

Path path_of(const Finding& finding, size_t site) {
  return site < finding.sites.size() ? call_path_of(finding.sites[site]) : Path{};
}

/// The stored path may lack its outer calls, if a function was not inlined.
bool have_same_functions(const Path& stored, const Path& now) {
  const auto name = [](const SourceFrame* frame) { return plain_function_name(frame->function); };
  return stored.size() <= now.size() &&
         std::ranges::equal(stored, std::span(now).first(stored.size()), {}, name, name);
}

int64_t line_of(const SourceFrame& frame) { return frame.line != 0 ? frame.line : frame.ptx_line; }

/// An operator is not called by its name, so any line may call one.
bool may_call(const std::string& line, const SourceFrame& callee) {
  const std::string name = written_name(callee.function);
  return name.starts_with("operator") || line.find(name) != std::string::npos;
}

/// `shift` is how far the blamed line has moved. If the stored line of a call still holds such a call, the
/// new finding comes through another one.
Likeness likeness_of_lines(const Path& stored, const Path& now, int64_t shift, SourceLines& sources) {
  Likeness likeness = stored.size() == now.size() ? Likeness::Certain : Likeness::Possible;
  for (size_t depth = 0; depth < stored.size(); ++depth) {
    const int64_t then = line_of(*stored[depth]);
    const bool is_in_blamed_file = stored[depth]->file == stored[0]->file;
    const int64_t expected = then + (is_in_blamed_file ? shift : 0);
    if (line_of(*now[depth]) == expected) continue;
    const std::string text = sources.text(now[depth]->file, static_cast<uint32_t>(expected));
    if (depth > 0 && may_call(text, *now[depth - 1])) return Likeness::None;
    likeness = Likeness::Possible;
  }
  return likeness;
}

/// A store that lacks a barrier races with many accesses, of which one was stored. The others lie on the same
/// side of it.
Likeness likeness_of_rivals(const Finding& stored, const Finding& now, int64_t shift, SourceLines& sources) {
  const Path then = path_of(stored, 1);
  const Path rival = path_of(now, 1);
  if (have_same_functions(then, rival) && likeness_of_lines(then, rival, shift, sources) == Likeness::Certain)
    return Likeness::Certain;
  const auto side = [](const Finding& race) {
    const Path store = path_of(race, 0);
    const Path other = path_of(race, 1);
    const auto [a, b] = std::mismatch(store.rbegin(), store.rend(), other.rbegin(), other.rend(),
                                      [](auto* x, auto* y) { return line_of(*x) == line_of(*y); });
    return a == store.rend() || b == other.rend() ? 0 : line_of(**a) < line_of(**b) ? -1 : 1;
  };
  return side(stored) * side(now) < 0 ? Likeness::None : Likeness::Possible;
}

}  // namespace

bool have_same_callers(const Finding& stored, const Finding& now) {
  return (stored.kernel.empty() || plain_function_name(stored.kernel) == plain_function_name(now.kernel)) &&
         have_same_functions(path_of(stored, 0), path_of(now, 0));
}

Likeness likeness_of(const Finding& stored, const Finding& now, SourceLines& sources) {
  if (!have_same_callers(stored, now)) return Likeness::None;
  const Path then = path_of(stored, 0);
  const Path path = path_of(now, 0);
  if (then.empty()) return Likeness::Possible;
  const int64_t shift = line_of(*path[0]) - line_of(*then[0]);
  const Likeness likeness = likeness_of_lines(then, path, shift, sources);
  if (now.kind == FindingKind::DataRace)
    return std::min(likeness, likeness_of_rivals(stored, now, shift, sources));
  // Several signatures can have this first site, and the stored finding stands for one of them.
  const bool has_more_sites = signature_of(now, sources).find("|with ") != std::string::npos;
  return has_more_sites ? std::min(likeness, Likeness::Possible) : likeness;
}

}  // namespace warpfuzz
