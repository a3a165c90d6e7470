#include "cases/shrinking/shrinker.hpp"

namespace warpfuzz {
namespace {

size_t hash_of(const Script& script) {
  std::string bytes = std::to_string(script.seed);
  for (const Choice& choice : script.choices) encode_choice(choice, bytes);
  return std::hash<std::string>{}(bytes);
}

}  // namespace

Shrinker::Shrinker(Choices failing) : best_(std::move(failing)) { load_edits(); }

void Shrinker::load_edits() {
  edits_.clear();
  next_edit_ = 0;
  if (position_ < best_.size()) shrink_passes()[pass_].add_edits(best_, position_, edits_);
}

bool Shrinker::advance() {
  if (++position_ >= best_.size()) {
    const bool was_last = pass_ + 1 == shrink_passes().size();
    if (was_last && !gained_this_round_ && !literal_shrinker_.has_left_work()) return false;
    const bool starts_over = was_last || (gained_this_round_ && shrink_passes()[pass_ + 1].is_last_resort);
    position_ = 0;
    pass_ = starts_over ? 0 : pass_ + 1;
    if (starts_over) gained_this_round_ = false;
    if (starts_over) literal_shrinker_.start_round();
  }
  load_edits();
  return true;
}

std::optional<Script> Shrinker::next() {
  do {
    while (std::optional<Script> candidate = literal_shrinker_.next(best_)) {
      if (tried_.insert(hash_of(*candidate)).second) return candidate;
    }
    while (next_edit_ < edits_.size()) {
      Script candidate = {.choices = best_};
      edits_[next_edit_++](candidate);
      if (tried_.insert(hash_of(candidate)).second) return candidate;
    }
  } while (advance());
  return std::nullopt;
}

bool Shrinker::offer(const Choices& failing) {
  if (!is_simpler(failing, best_)) return false;
  best_ = failing;
  tried_.insert(hash_of({.choices = best_}));
  gained_this_round_ = true;
  edits_.clear();
  if (shrink_passes()[pass_].repeats) load_edits();
  return true;
}

}  // namespace warpfuzz
