#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/choice.hpp"
#include "cases/digest.hpp"
#include "model/format_version.hpp"

namespace warpfuzz {

inline constexpr std::string_view kCaseExtension = ".case";

/// A case as it is saved; docs/case-format.md gives the syntax.
struct CaseFile {
  std::string target;
  std::string device;
  std::optional<Digest> digest;
  std::string signature;              ///< The signature of the finding that the case was saved for, if any.
  std::vector<std::string> comments;  ///< Comments are written to the file, but are not read back.
  Choices choices;                    ///< Choices that were read from a file have values but no bounds.
};

/// Whether the first bytes of a file look like those of a case of any version.
bool has_case_heading(std::string_view bytes);

std::string case_to_text(const CaseFile& saved);

/// Both throw a `Refusal` with the file and line of the first mistake, or a `NewerFormat`.
CaseFile case_from_text(std::string_view text, const std::string& file_name);
CaseFile load_case(const std::string& path);

/// Writes the case into `folder` under a name made of `prefix` and a hash of its content, and returns the
/// path.
std::string save_case(const CaseFile& saved, const std::string& folder, std::string_view prefix = "");

/// Lists the case files in a folder and its subfolders, sorted. A missing folder has none.
std::vector<std::string> case_files_in(const std::string& folder);

}  // namespace warpfuzz
