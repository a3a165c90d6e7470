#include "ptx/locations.hpp"

#include <algorithm>

#include "ptx/constants.hpp"
#include "ptx/parser.hpp"

namespace warpfuzz::ptx {

Locations::Position Locations::parse_position(Lexer& lexer) {
  return Position{parse_count(lexer), parse_count(lexer), parse_count(lexer)};
}

uint32_t Locations::add(const Position& position, Location location) {
  std::tie(location.file, location.line, location.column) = position;
  locations_.push_back(location);
  return latest_at_[position] = locations_.size() - 1;
}

/// Guesses where a line was inlined from an earlier `.loc` for it, since nvcc may leave that out within an
/// inlined loop. The function's own code can share a line with a lambda, so in the function's own file the
/// column must agree too.
Location Locations::inlined_before(const Position& position) const {
  const auto [file, line, column] = position;
  const bool is_own_file = locations_.empty() || locations_.front().file == file;
  const auto end = latest_at_.upper_bound({file, line, is_own_file ? column : kNone});
  uint32_t latest = kNone;
  for (auto at = latest_at_.lower_bound({file, line, is_own_file ? column : 0}); at != end; ++at)
    latest = latest == kNone ? at->second : std::max(latest, at->second);
  return latest == kNone || line == 0 ? Location{} : locations_[latest];
}

void Locations::parse(Lexer& lexer) {
  const Position position = parse_position(lexer);
  Location location;
  while (lexer.accept(",")) {
    if (lexer.accept("function_name")) {
      location.function_label = lexer.take().text;
      location.function_offset = parse_offset(lexer);
      continue;
    }
    lexer.expect("inlined_at");
    const Position caller = parse_position(lexer);
    const auto known = latest_at_.find(caller);
    location.inlined_at = known != latest_at_.end() ? known->second : add(caller, {});
  }
  const uint32_t added = add(position, location.inlined_at == kNone ? inlined_before(position) : location);
  // Line 0 marks code that the compiler made up or moved; the line before it is the better guess.
  if (std::get<1>(position) != 0) current_ = added;
}

std::string inlined_function_name(const Module& module, const Location& location) {
  if (location.function_label.empty()) return {};
  const size_t label = module.debug_strings.find(std::string(location.function_label) + ":");
  if (label == std::string_view::npos) return {};
  std::string name;
  Lexer lexer(module.debug_strings.substr(label + location.function_label.size() + 1));
  for (uint64_t position = 0; lexer.accept(".b8") || lexer.accept(","); ++position) {
    const auto byte = static_cast<char>(parse_count(lexer));
    if (position < location.function_offset) continue;
    if (byte == '\0') break;
    name += byte;
  }
  return name;
}

}  // namespace warpfuzz::ptx
