#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "harness/session/session.hpp"

namespace warpfuzz {

/// Tells which case files have come into a folder, from this process or any other. It lists the folder, since
/// notifications do not cross machines.
class FolderWatch {
 public:
  /// Watches the target's folder within `parent`, which may be missing, or empty for none.
  FolderWatch(Session& session, const std::string& parent, const std::string& target);

  const std::string& folder() const { return folder_; }

  /// Returns the files that it has not returned before, the smallest first. A folder that cannot be listed is
  /// the target's error, and is tried again next time: a file server may be back by then.
  std::vector<std::string> new_files();
  /// Counts a file that the caller has written, so that it is not given as new.
  void add_own(const std::string& path);

  /// Returns the size, in whole blocks, of the files that were there at the last look or have been added
  /// since.
  uint64_t disk_bytes() const { return disk_bytes_; }

 private:
  Session& session_;
  std::string target_;
  std::string folder_;
  std::unordered_map<size_t, uint64_t> sizes_;  ///< The key is a hash of the file's path.
  uint64_t disk_bytes_ = 0;
};

/// Returns the path of a folder within `--out`.
std::string under_out(const Session& session, std::string_view folder);

/// Returns what a file of this size takes on a usual file system.
inline uint64_t in_whole_blocks(uint64_t bytes) { return (bytes + 4095) / 4096 * 4096; }

}  // namespace warpfuzz
