#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpfuzz::libfuzzer {

/// `Invocation` says what libFuzzer's command line asks for, as far as it matters here.
struct Invocation {
  std::string program;
  std::vector<std::string> flags;
  std::vector<std::string> paths;

  /// `arguments` are those of `main`.
  static Invocation parse(const std::vector<std::string>& arguments);

  /// Says whether it runs the files given, and does not search.
  bool replays() const;
  /// Says whether it is the process of -minimize_crash that looks for a shorter input.
  bool shortens() const { return number("minimize_crash_internal_step", 0) != 0; }
  /// Says whether it merges corpora, or is a process of such a merge.
  bool merges() const;
  /// Returns zero if none is given.
  uint64_t seed() const { return static_cast<uint32_t>(number("seed", 0)); }
  int crash_status() const { return number("error_exitcode", 77); }

  /// Returns the arguments for libFuzzer. They allow for the longest case, unless -max_len is given.
  std::vector<std::string> arguments() const;
  /// Runs this program with the same flags on other files, and returns its exit status.
  int run_on(const std::vector<std::string>& files) const;
  /// Returns the DEDUP_TOKEN that this program prints for the first file. The result is empty if it prints
  /// none.
  std::string token_of_file() const;

 private:
  int number(const std::string& flag, int fallback) const;
};

}  // namespace warpfuzz::libfuzzer
