#include "harness/campaign/folder_watch.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cases/case_file.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

size_t key_of(const std::string& path) { return std::hash<std::string>{}(path); }

uint64_t size_of(const std::string& path) {
  std::error_code gone;
  const uint64_t size = std::filesystem::file_size(path, gone);
  return gone ? 0 : size;
}

}  // namespace

std::string under_out(const Session& session, std::string_view folder) {
  return std::filesystem::path(session.settings().out_folder) / folder;
}

FolderWatch::FolderWatch(Session& session, const std::string& parent, const std::string& target)
    : session_(session),
      target_(target),
      folder_(parent.empty() ? "" : short_path(std::filesystem::path(parent) / target)) {}

std::vector<std::string> FolderWatch::new_files() {
  std::vector<std::string> paths;
  try {
    if (!folder_.empty()) paths = case_files_in(folder_);
  } catch (const Refusal& refusal) {
    session_.add_error(target_, refusal.what());
    return {};
  }
  const std::unordered_map<size_t, uint64_t> before = std::exchange(sizes_, {});
  disk_bytes_ = 0;
  for (const std::string& path : paths) {
    const auto known = before.find(key_of(path));
    const uint64_t size = known != before.end() ? known->second : size_of(path);
    sizes_[key_of(path)] = size;
    disk_bytes_ += in_whole_blocks(size);
  }
  std::erase_if(paths, [&](const std::string& path) { return before.contains(key_of(path)); });
  std::ranges::stable_sort(paths, {}, [&](const std::string& path) { return sizes_[key_of(path)]; });
  return paths;
}

void FolderWatch::add_own(const std::string& path) {
  const uint64_t size = size_of(path);
  if (sizes_.emplace(key_of(path), size).second) disk_bytes_ += in_whole_blocks(size);
}

}  // namespace warpfuzz
