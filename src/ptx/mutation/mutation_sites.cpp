#include "ptx/mutation/mutation_sites.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/library_headers.hpp"
#include "ptx/mutation/compiler_code.hpp"
#include "ptx/mutation/mutators.hpp"

namespace warpfuzz::ptx {
namespace {

/// An intrinsic such as `atomicAdd` lies this many calls deep in the toolkit's headers. What is deeper is a
/// library's own algorithm, but for the barrier or atomic that the user has called it for.
constexpr uint32_t kDeepestIntrinsic = 2;

struct UsersLine {
  const Location* location = nullptr;
  const std::string* file = nullptr;
  uint32_t depth = 0;  ///< The statement lies this many calls deep in libraries.
};

class UsersLines {
 public:
  explicit UsersLines(const Module& unit) {
    for (const auto& [number, path] : unit.files) {
      if (!is_library_header(path)) files_[number] = &path;
    }
  }

  UsersLine of(const Body& body, const Statement& statement) const {
    uint32_t depth = 0;
    for (uint32_t at = statement.location; at != kNone; at = body.locations[at].inlined_at, ++depth) {
      const Location& location = body.locations[at];
      if (const auto file = files_.find(location.file); file != files_.end() && location.line != 0)
        return {&location, file->second, depth};
    }
    return {};
  }

 private:
  std::map<uint32_t, const std::string*> files_;
};

}  // namespace

std::vector<MutationSite> find_mutation_sites(const Module& unit, Body& body,
                                              std::deque<std::string>& mnemonics) {
  const std::vector<bool> elects = find_elections(body);
  const UsersLines lines(unit);
  std::vector<const Location*> places;
  places.reserve(body.statements.size());
  for (const Statement& statement : body.statements) places.push_back(lines.of(body, statement).location);
  const std::vector<bool> is_compilers = find_compilers_code(unit, body, places);
  Mutators mutators(body, mnemonics);
  std::vector<MutationSite> sites;
  for (uint32_t index = 0; index < body.statements.size(); ++index) {
    const Statement& statement = body.statements[index];
    const auto [location, file, depth] = lines.of(body, statement);
    if (location == nullptr || is_compilers[index]) continue;
    for (Edit& edit : mutators.edits_of(statement)) {
      if ((depth > kDeepestIntrinsic && !edit.synchronises) || (elects[index] && edit.mutator == "constant"))
        continue;
      const MutantId id = std::hash<std::string>()(
                              fmt::format("{}:{}:{} {}", *file, location->line, location->column, edit.key)) |
                          1;
      sites.push_back({{id, *file, location->line, location->column, std::string(edit.mutator),
                        std::move(edit.description)},
                       index,
                       std::move(edit.replacement)});
    }
  }
  return sites;
}

void apply_mutant(MutantId mutant, const Module& unit, Body& body, std::deque<std::string>& mnemonics) {
  std::deque<std::string> all_mnemonics;
  std::map<uint32_t, std::vector<Statement>> replacements;
  for (MutationSite& site : find_mutation_sites(unit, body, all_mnemonics)) {
    if (site.mutant.id != mutant) continue;
    for (Statement& statement : site.replacement)
      statement.mnemonic = mnemonics.emplace_back(statement.mnemonic);
    replacements[site.statement] = std::move(site.replacement);
  }
  std::vector<Statement> statements;
  std::vector<uint32_t> new_index;
  for (uint32_t index = 0; index < body.statements.size(); ++index) {
    new_index.push_back(statements.size());
    if (const auto found = replacements.find(index); found != replacements.end()) {
      std::ranges::move(found->second, std::back_inserter(statements));
    } else {
      statements.push_back(std::move(body.statements[index]));
    }
  }
  new_index.push_back(statements.size());
  body.statements = std::move(statements);
  for (Label& label : body.labels) {
    if (label.statement != kNone) label.statement = new_index[label.statement];
  }
}

}  // namespace warpfuzz::ptx
