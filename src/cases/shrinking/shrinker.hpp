#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "cases/script.hpp"
#include "cases/shrinking/literal_matrices.hpp"
#include "cases/shrinking/passes.hpp"

namespace warpfuzz {

/// Proposes ever simpler variants of a failing case. The caller runs each, and offers those that fail the
/// same way.
class Shrinker {
 public:
  explicit Shrinker(Choices failing);

  /// Returns the next candidate, or nothing once no pass can simplify the best case. No candidate comes
  /// twice.
  std::optional<Script> next();

  /// Takes the choices that a failing candidate really made as the best case, if they are simpler.
  bool offer(const Choices& failing);

  const Choices& best() const { return best_; }

 private:
  void load_edits();
  bool advance();

  Choices best_;
  LiteralShrinker literal_shrinker_;  ///< It goes first in each round: smaller data makes every run cheaper.
  size_t pass_ = 0;
  size_t position_ = 0;
  std::vector<Edit> edits_;
  size_t next_edit_ = 0;
  bool gained_this_round_ = false;
  std::unordered_set<size_t> tried_;  ///< Hashes of encoded scripts.
};

}  // namespace warpfuzz
