#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/choice.hpp"
#include "support/child_process.hpp"

/// A whole program can be a target. Its worker is the program itself, which a preloaded library stops at
/// `main` and forks for each case; see harness/program.
namespace warpfuzz {

/// The label of the draw that holds the input file.
inline constexpr std::string_view kFileLabel = "file";
inline constexpr size_t kMostFileBytes = 1'000'000;

// A worker is told the rest in these variables, since its arguments are the program's.
inline constexpr const char* kInputsVariable = "WARPFUZZ_INPUTS";
inline constexpr const char* kScratchVariable = "WARPFUZZ_SCRATCH";
inline constexpr const char* kStdinVariable = "WARPFUZZ_STDIN";

/// The part of an argument that each case fills in: `@@` with any extension, or `@int:LOW:HIGH`.
struct Placeholder {
  size_t begin = 0;
  size_t end = 0;
  bool is_file = false;
  std::string extension;
  int64_t low = 0;
  int64_t high = 0;
};

/// Throws a `Refusal` if one is malformed.
std::vector<Placeholder> placeholders_in(const std::string& argument);

struct FuzzedProgram {
  std::vector<std::string> command;
  std::string inputs;  ///< This is a file or folder of examples, or is empty.
  bool reads_stdin = false;

  /// Such as "program.blur".
  std::string target() const;
  /// Gives the extension of its input file, or nothing if no argument names one.
  std::optional<std::string> file_extension() const;
};

/// Lists the example files, without hidden ones. Throws a `Refusal` if there is none, or one is too large.
std::vector<std::string> example_files(const std::string& inputs);

/// Call it before any worker starts. The program is then the only target.
void set_fuzzed_program(FuzzedProgram program);
/// It gives null unless a program is being fuzzed.
const FuzzedProgram* fuzzed_program();
/// `arguments` are those that a worker would otherwise get.
ChildCommand program_worker_command(const std::vector<std::string>& arguments);

/// Gives a case for each of the program's example files, so that every one is run. There are none for a
/// property.
std::vector<Choices> example_cases();
/// Gives the end of a message which says that too few cases were accepted. It is empty for a property.
std::string_view rejection_advice();

/// Where the input file of a program's case is kept, beside the case.
std::string input_file_beside(const std::string& case_path);
/// Writes that file, if the case is a program's and has one.
void save_input_file(const Choices& choices, const std::string& case_path);

}  // namespace warpfuzz
