#pragma once

#include <string>
#include <string_view>

namespace warpfuzz {

/// Returns zero or an `errno`.
int write_all(int file, std::string_view content);

/// Puts a whole file at `path`, or changes nothing, and returns zero or an `errno`. The content is written to
/// a file without a name where the file system has those, so that not even a kill leaves part of it.
/// Elsewhere, as on NFS, it is written to a hidden temporary file.
int write_atomically(const std::string& path, std::string_view content);

/// Removes the temporary files that killed processes left in a folder and its subfolders.
void remove_abandoned_temporaries(const std::string& folder);

}  // namespace warpfuzz
