#pragma once

#include <vector>

namespace warpfuzz::testing {

inline constexpr int kElements = 1024;
inline constexpr unsigned kDynamicSharedBytes = 256;

/// What every scenario's kernel gets. Each array has `kElements` elements.
struct Data {
  const int* in;  ///< `in[i]` is `i`, which the compiler cannot know.
  int* out;       ///< Zeros.
  int* fresh;     ///< Never written.
  char* huge;     ///< 6 GiB of zeros.
};

using Kernel = void (*)(Data);

/// A small faulty kernel and its correct twin, or a correct kernel alone that a naive checker would report.
/// In the faulty one, the line to blame ends in the comment "blamed".
struct Scenario {
  const char* name;
  Kernel correct;
  Kernel faulty;
  const char* kind;
  const char* message;  ///< Part of it.
  unsigned blocks;
  unsigned threads;
  const char* blamed_line_end = "// blamed";
  const char* second_kind = nullptr;  ///< Of the one other finding that the same mistake gives.
  /// What lets the correct kernel through, if `--strict` reports it as `kind`. It is empty for a rule that
  /// only
  /// `--strict` has.
  const char* tolerance = nullptr;
};

inline Scenario also(const char* second_kind, Scenario scenario) {
  scenario.second_kind = second_kind;
  return scenario;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in parentheses.
#define TWINS(kernel, kind, message, blocks, threads) \
  {#kernel, kernel<true>, kernel<false>, kind, message, blocks, threads}
// NOLINTEND(bugprone-macro-parentheses)
#define QUIET(kernel, blocks, threads) {#kernel, kernel, nullptr, nullptr, nullptr, blocks, threads}
#define TOLERATED(kernel, tolerance, kind, blocks, threads) \
  {#kernel, kernel, nullptr, kind, nullptr, blocks, threads, nullptr, nullptr, tolerance}

std::vector<Scenario> address_scenarios();
std::vector<Scenario> data_race_scenarios();
std::vector<Scenario> hang_scenarios();
std::vector<Scenario> hopper_scenarios();
std::vector<Scenario> index_overflow_scenarios();
std::vector<Scenario> library_scenarios();
std::vector<Scenario> sync_misuse_scenarios();
std::vector<Scenario> uninitialized_scenarios();

}  // namespace warpfuzz::testing
