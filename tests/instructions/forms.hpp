#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "instructions/operands.hpp"

/// The tables in forms/, and the kernels made from them. docs/internals/instructions.md gives their notation.
namespace warpfuzz::testing {

inline constexpr uint32_t kThreadsPerBlock = 32;
inline constexpr size_t kScratchBytesPerThread = 128;

/// How far a result may be from the recorded one: the sum of the two.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// A few PTX statements. Each thread runs them on one case.
struct Form {
  std::string name;  ///< As in the table, with its alternatives chosen.
  std::string statements;
  std::vector<std::string> inputs;  ///< The names of their kinds.
  std::vector<std::string> results;
  std::optional<Tolerance> tolerance;

  size_t cases() const { return inputs.size() + results.size() > 8 ? 256 : 1024; }
};

using Macros = std::map<std::string, std::string>;

/// A row without alternatives.
Form parse_form(const std::string& row, const Macros& macros = {});
/// The lines that are neither empty nor comments. Throws `std::runtime_error` if there is no such file.
std::vector<std::string> read_lines(const std::filesystem::path& file);
std::vector<Form> read_forms(const std::filesystem::path& table);

/// A module with a kernel for each form. Its parameters point to the inputs, the results and scratch memory.
/// Operand `i` of case `c` is the 64-bit word at `i * cases + c`.
std::string module_text(std::span<const Form> forms);
std::string kernel_name(size_t index);
std::vector<uint64_t> input_words(const Form& form);

}  // namespace warpfuzz::testing
