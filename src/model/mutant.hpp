#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

/// It is never zero, and is the same in every process that has the same PTX.
using MutantId = uint64_t;

/// One change at one place in the user's source. It is made in every copy of that place which inlining,
/// unrolling or a template has left in the PTX, as an edit of the source would be.
struct Mutant {
  MutantId id = 0;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string mutator;      ///< Such as "boundary".
  std::string description;  ///< Such as "the barrier is dropped".
};

/// These carry a mutant from a worker to its supervisor.
std::string encode_mutant(const Mutant& mutant);
Mutant decode_mutant(std::string_view bytes);

enum class MutantStatus : uint8_t {
  Unreached,
  Survived,
  Killed,
  TimedOut,  ///< It counts as killed.
  Invalid,   ///< It cannot be run, and does not count.
};
inline constexpr std::array<std::string_view, 5> kMutantStatusNames = {"unreached", "survived", "killed",
                                                                       "timed-out", "invalid"};

inline std::string_view name_of(MutantStatus status) {
  return kMutantStatusNames.at(static_cast<size_t>(status));
}

struct MutantResult {
  Mutant mutant;
  MutantStatus status = MutantStatus::Unreached;
  std::string target;  ///< This one has killed it.
  std::string reason;  ///< This is the kind of finding that killed it, or why it is invalid.
  uint64_t cases = 0;  ///< So many were run with it.
};

struct MutationScore {
  explicit MutationScore(const std::vector<MutantResult>& results);

  uint64_t killed = 0;
  uint64_t survived = 0;
  uint64_t unreached = 0;
  uint64_t invalid = 0;

  uint64_t reached() const { return killed + survived; }
  /// Gives the share of the reached mutants that were killed, which is zero if none was reached.
  double percent() const {
    return reached() == 0 ? 0 : 100.0 * static_cast<double>(killed) / static_cast<double>(reached());
  }
};

}  // namespace warpfuzz
