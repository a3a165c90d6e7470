#include "reports/records/project_paths.hpp"

#include <filesystem>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

/// In a submodule and in a second work tree, `.git` is a file that says where the repository is.
bool is_repository(const fs::path& folder) {
  std::error_code ignored;
  const fs::path git = folder / ".git";
  if (!fs::is_regular_file(git, ignored)) return fs::is_directory(git, ignored);
  try {
    return read_file(git).find("/modules/") == std::string::npos;
  } catch (const Refusal&) {
    return true;
  }
}

/// The result is empty if there is none.
fs::path project_around(fs::path folder) {
  fs::path outermost_build;
  std::error_code ignored;
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_repository(folder)) return folder;
    if (fs::exists(folder / "CMakeLists.txt", ignored)) outermost_build = folder;
  }
  return outermost_build;
}

/// A relative path is from the compiler's working folder, which is most likely one above the program.
fs::path find_file(const fs::path& recorded) {
  std::error_code ignored;
  if (recorded.is_absolute() || fs::exists(recorded, ignored)) return absolute_path(recorded);
  for (fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
       folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / recorded, ignored)) return absolute_path(folder / recorded);
  }
  return {};
}

}  // namespace

ProjectFile locate_source(const std::string& recorded) {
  const fs::path file = recorded.empty() ? fs::path() : find_file(recorded);
  if (file.empty()) return {recorded, ""};
  std::error_code ignored;
  const fs::path here = fs::current_path(ignored);
  for (const fs::path& root : {project_around(here), project_around(file.parent_path()), here}) {
    const std::string inside = root.has_relative_path() ? path_within(file, root) : "";
    if (!inside.empty()) return {inside, file};
  }
  return {file, file};
}

std::string absolute_path(const std::string& path) {
  std::error_code ignored;
  return path.empty() ? fs::path() : fs::absolute(path, ignored).lexically_normal();
}

std::string path_within(const std::string& path, const std::string& folder) {
  const fs::path inside = fs::path(absolute_path(path)).lexically_relative(absolute_path(folder));
  return inside.empty() || *inside.begin() == ".." ? "" : inside;
}

}  // namespace warpfuzz
