#include "cases/shrinking/literal_matrices.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cases/floats.hpp"
#include "support/random.hpp"

namespace warpfuzz {
namespace {

using Sweep = std::function<bool(Choices&)>;
/// A cut edits the rows, columns or values in [begin, end), and returns where the next piece ends.
using Cut = std::function<int64_t(Choices&, int64_t begin, int64_t end)>;

constexpr int kLastLevelOfFirstRound = 4;
/// From this length on, a sweep first tries to keep no more than a small part, which is cheap to run.
constexpr int64_t kLongSweep = 256;
constexpr int64_t kSmallPart = 16;
constexpr size_t kMaxSingleValues = 256;

uint64_t fingerprint_of(const Choices& choices) {
  uint64_t hash = 0;
  for (const Choice& choice : choices) {
    if (choice.has_literal()) hash = scramble(hash + choice.literal->hash);
  }
  return hash;
}

Sweep once(std::function<void(Choices&)> edit) {
  return [edit = std::move(edit), done = false](Choices& choices) mutable {
    if (!done) edit(choices);
    return !std::exchange(done, true);
  };
}

/// Makes a sweep that applies `cut` to one piece after another. It goes from the end to the start, so that
/// removing a piece moves none of those that are still to come.
Sweep in_pieces(int level, const std::function<int64_t(const Choices&)>& length_of, const Cut& cut) {
  return [=, end = int64_t{-1}, piece = int64_t{0}, has_probed = level > 1](Choices& choices) mutable {
    const int64_t length = length_of(choices);
    if (!std::exchange(has_probed, true) && length >= kLongSweep) {
      cut(choices, length / kSmallPart, length);
      return true;
    }
    if (end < 0) piece = ((length - 1) >> level) + 1;
    end = end < 0 ? length : std::min(end, length);
    if (end == 0) return false;
    end = cut(choices, std::max<int64_t>(end - piece, 0), end);
    return true;
  };
}

std::function<int64_t(const Choices&)> count_of_values(size_t matrix) {
  return [=](const Choices& choices) {
    const Literal* data = matrix_in(choices, matrix);
    return data != nullptr ? std::ssize(data->values) : 0;
  };
}

/// Sets the values in [begin, end) to `simple`, except those that are simpler already.
void simplify_values(Choices& choices, size_t matrix, int64_t begin, int64_t end, double simple) {
  Literal data = *matrix_in(choices, matrix);
  const bool is_whole = std::abs(simple) < 0x1p64 && simple == std::trunc(simple);
  if (data.element == Literal::Element::Integer && !is_whole) return;
  for (auto value = data.values.begin() + begin; value != data.values.begin() + end; ++value) {
    if (float_complexity(static_cast<double>(*value)) > float_complexity(simple)) *value = simple;
  }
  set_matrix(choices, matrix, std::move(data));
}

Sweep value_by_value(size_t matrix) {
  return [=, index = int64_t{-1}, simpler = std::vector<double>()](Choices& choices) mutable {
    const int64_t count = count_of_values(matrix)(choices);
    while (simpler.empty() && ++index < count) {
      simpler = simpler_floats(static_cast<double>(matrix_in(choices, matrix)->values[index]));
      std::ranges::reverse(simpler);
    }
    if (index >= count) return false;
    simplify_values(choices, matrix, index, index + 1, simpler.back());
    simpler.pop_back();
    return true;
  };
}

}  // namespace

std::optional<Script> LiteralShrinker::next(const Choices& best) {
  while (!sweeps_.empty() || plan(best)) {
    Script candidate = {.choices = best};
    if (!sweeps_.front()(candidate.choices)) {
      sweeps_.pop_front();
    } else if (fingerprint_of(candidate.choices) != fingerprint_of(best)) {
      return candidate;
    }
  }
  return std::nullopt;
}

void LiteralShrinker::start_round() {
  stage_ = Stage::Start;
  is_first_round_ = false;
  has_left_work_ = false;
}

bool LiteralShrinker::plan(const Choices& best) {
  while (stage_ != Stage::Done && sweeps_.empty()) {
    choose_level(best);
    planned_for_ = fingerprint_of(best);
    longest_ = 0;
    if (stage_ == Stage::Structure || stage_ == Stage::LooseStructure)
      plan_structure(best, axis_groups(best));
    if (stage_ == Stage::Runs || stage_ == Stage::SingleValues) plan_values(best);
  }
  return !sweeps_.empty();
}

/// Chooses larger pieces after a success, and otherwise smaller ones. After the smallest comes the next
/// stage.
void LiteralShrinker::choose_level(const Choices& best) {
  if (stage_ != Stage::Start && fingerprint_of(best) != planned_for_) {
    level_ = std::max(level_ - 1, 1);
    return;
  }
  const bool has_smaller = stage_ != Stage::Start && longest_ > int64_t{1} << level_;
  if (has_smaller && (!is_first_round_ || level_ < kLastLevelOfFirstRound)) {
    ++level_;
    return;
  }
  has_left_work_ = has_left_work_ || has_smaller;
  stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
  level_ = 1;
}

void LiteralShrinker::plan_axis(const Choices& best, const AxisGroup& group) {
  longest_ = std::max(longest_, length_of(best, group));
  const Cut cut = [=](Choices& choices, int64_t begin, int64_t end) {
    // Empty rows or columns are skipped, since all their pieces make the same candidate and there may be
    // 2^31.
    const int64_t next_end = std::min(begin, used_end_before(choices, group, end));
    remove_indices(choices, group, begin, end);
    return next_end;
  };
  sweeps_.push_back(
      in_pieces(level_, [=](const Choices& choices) { return length_of(choices, group); }, cut));
}

void LiteralShrinker::plan_structure(const Choices& best, const AxisGroups& groups) {
  if (stage_ == Stage::LooseStructure) {
    for (const AxisGroup& group : groups.unlikely) plan_axis(best, group);
    return;
  }
  for (const AxisGroup& group : groups.likely) plan_axis(best, group);
  for (size_t matrix = 0; matrix < matrix_count(best); ++matrix) {
    if (matrix_in(best, matrix)->kind != Literal::Kind::Sparse) continue;
    longest_ = std::max(longest_, count_of_values(matrix)(best));
    sweeps_.push_back(
        in_pieces(level_, count_of_values(matrix), [=](Choices& choices, int64_t begin, int64_t end) {
          remove_entries(choices, matrix, begin, end);
          return begin;
        }));
  }
  for (const AxisGroup& group : groups.likely) {
    for (const bool in_any : {true, false})
      sweeps_.push_back(once([=](Choices& choices) { compact(choices, group, in_any); }));
  }
  for (const AxisGroup& group : groups.equal) {
    sweeps_.push_back(once([=](Choices& choices) { compact(choices, group, false); }));
    plan_axis(best, group);
  }
}

void LiteralShrinker::plan_values(const Choices& best) {
  for (size_t matrix = 0; matrix < matrix_count(best); ++matrix) {
    const Literal& data = *matrix_in(best, matrix);
    if (stage_ == Stage::SingleValues) {
      if (data.values.size() <= kMaxSingleValues) sweeps_.push_back(value_by_value(matrix));
      continue;
    }
    longest_ = std::max(longest_, std::ssize(data.values));
    for (const double simple : {0.0, 1.0}) {
      sweeps_.push_back(
          in_pieces(level_, count_of_values(matrix), [=](Choices& choices, int64_t begin, int64_t end) {
            simplify_values(choices, matrix, begin, end, simple);
            return begin;
          }));
    }
  }
}

}  // namespace warpfuzz
