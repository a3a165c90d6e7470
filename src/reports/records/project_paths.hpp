#pragma once

#include <string>

namespace warpfuzz {

/// A source file that a compiler recorded.
struct ProjectFile {
  std::string path;      ///< Relative to its project's root; as it was recorded if it lies in none.
  std::string location;  ///< Where to read it.
};

/// A project is a Git repository, with its submodules, or else the outermost folder with a CMakeLists.txt.
/// The working folder's project comes first, then the file's own, then the working folder itself.
ProjectFile locate_source(const std::string& recorded);

/// Without `..` steps. Empty for an empty path.
std::string absolute_path(const std::string& path);

/// `path` relative to `folder`; empty unless it lies within it.
std::string path_within(const std::string& path, const std::string& folder);

}  // namespace warpfuzz
