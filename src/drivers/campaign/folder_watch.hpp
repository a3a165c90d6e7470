#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace warpfuzz {

/// Tells which case files have come into a folder, from this process or any other. It lists the folder, since
/// notifications do not cross machines.
class FolderWatch {
 public:
  /// `folder` may be missing, or empty for none.
  explicit FolderWatch(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }

  /// Those that it has not given before, the smallest first. Throws a `Refusal` if it cannot list the folder.
  std::vector<std::string> new_files();
  /// Counts a file that the caller has written, so that it is not given as new.
  void add_own(const std::string& path);

  /// Of the files at the last look and those added since, in whole blocks.
  uint64_t disk_bytes() const { return disk_bytes_; }

 private:
  std::string folder_;
  std::unordered_map<size_t, uint64_t> sizes_;  ///< By a hash of the path.
  uint64_t disk_bytes_ = 0;
};

/// What a file of this size takes on a usual file system.
inline uint64_t in_whole_blocks(uint64_t bytes) { return (bytes + 4095) / 4096 * 4096; }

}  // namespace warpfuzz
