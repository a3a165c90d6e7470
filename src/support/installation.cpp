#include "support/installation.hpp"

#include <filesystem>

// `warpfuzz_add_property_binary` defines these.
extern "C" [[gnu::weak]] const char* warpfuzz_home();
extern "C" [[gnu::weak]] const char* warpfuzz_default_corpus();

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path this_program() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

/// The result is empty unless this program is the installed `warpfuzz`. Users' programs have sources and a
/// corpus of their own.
fs::path installed_data() {
  const fs::path program = this_program();
  if (program.filename() != "warpfuzz" || program.parent_path().filename() != "bin") return {};
  const fs::path data = program.parent_path().parent_path() / "share/warpfuzz";
  return is_present(data) ? data : fs::path();
}

}  // namespace

std::string home_with(std::string_view file) {
  const fs::path folder = this_program().parent_path();
  for (const fs::path& home : {folder, folder.filename() == "bin" ? folder.parent_path() : fs::path(),
                               fs::path(warpfuzz_home != nullptr ? warpfuzz_home() : "")}) {
    if (!home.empty() && is_present(home / file)) return home;
  }
  return "";
}

std::string default_corpus() {
  const fs::path data = installed_data();
  if (!data.empty()) return data / "corpus";
  return warpfuzz_default_corpus != nullptr ? warpfuzz_default_corpus() : "";
}

std::string installed_source(std::string recorded) {
  // The path is never destroyed, since findings may come during `exit`.
  static const auto* const data = new fs::path(installed_data());
  if (data->empty()) return recorded;
  // The copies lie as they did in the checkout, so the longest tail of the path that exists is the file.
  const std::string path = fs::path(recorded).lexically_normal();
  for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const fs::path copy = *data / path.substr(slash + 1);
    if (is_present(copy)) return copy;
  }
  return recorded;
}

}  // namespace warpfuzz
