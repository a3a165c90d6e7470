#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::ptx {

/// Follows the `.loc` directives of one body, and links each inlined line to its caller's.
class Locations {
 public:
  /// Parses what follows `.loc`.
  void parse(Lexer& lexer);
  /// Returns the next statement's location, as an index into the result of `take`.
  uint32_t current() const { return current_; }
  std::vector<Location> take() && { return std::move(locations_); }

 private:
  /// File, line and column.
  using Position = std::tuple<uint32_t, uint32_t, uint32_t>;

  static Position parse_position(Lexer& lexer);
  uint32_t add(const Position& position, Location location);
  Location inlined_before(const Position& position) const;

  std::vector<Location> locations_;
  std::map<Position, uint32_t> latest_at_;
  uint32_t current_ = kNone;
};

}  // namespace warpfuzz::ptx
