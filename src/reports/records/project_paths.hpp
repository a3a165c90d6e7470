#pragma once

#include <string>

namespace warpfuzz {

/// `ProjectFile` is a source file that a compiler recorded.
struct ProjectFile {
  /// The path is relative to its project's root, or as it was recorded if it lies in none.
  std::string path;
  std::string location;  ///< This says where to read it.
};

/// A project is a Git repository, with its submodules, or else the outermost folder with a CMakeLists.txt.
/// The working folder's project comes first, then the file's own, then the working folder itself.
ProjectFile locate_source(const std::string& recorded);

/// Returns the absolute path without `..` steps. The result is empty for an empty path.
std::string absolute_path(const std::string& path);

/// Returns `path` relative to `folder`, or an empty text unless it lies within that.
std::string path_within(const std::string& path, const std::string& folder);

}  // namespace warpfuzz
