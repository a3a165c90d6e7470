#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpfuzz::libfuzzer {

/// What libFuzzer's command line asks for, as far as it matters here.
struct Invocation {
  std::string program;
  std::vector<std::string> flags;
  std::vector<std::string> paths;

  /// `arguments` are those of `main`.
  static Invocation parse(const std::vector<std::string>& arguments);

  /// Whether it runs the files given, and does not search.
  bool replays() const;
  /// Whether it is the process of -minimize_crash that looks for a shorter input.
  bool shortens() const { return number("minimize_crash_internal_step", 0) != 0; }
  /// Whether it merges corpora, or is a process of such a merge.
  bool merges() const;
  /// Zero if none is given.
  uint64_t seed() const { return static_cast<uint32_t>(number("seed", 0)); }
  int crash_status() const { return number("error_exitcode", 77); }

  /// For libFuzzer: with room for the longest case, unless -max_len is given.
  std::vector<std::string> arguments() const;
  /// Runs this program with the same flags on other files, and returns its exit status.
  int run_on(const std::vector<std::string>& files) const;
  /// The DEDUP_TOKEN that this program prints for the first file. Empty if it prints none.
  std::string token_of_file() const;

 private:
  int number(const std::string& flag, int fallback) const;
};

}  // namespace warpfuzz::libfuzzer
