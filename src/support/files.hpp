#pragma once

#include <string>
#include <string_view>

namespace warpfuzz {

/// Throws a `Refusal` that names the file if it cannot be read or is over `max_bytes`.
std::string read_file(const std::string& path, size_t max_bytes = size_t{64} << 20);

/// The result is empty if it is no regular file, cannot be read or is over `max_bytes`.
std::string read_if_present(const std::string& path, size_t max_bytes = size_t{256} << 20);

/// Creates the folders that are missing. Throws a `Refusal` that names the cause.
void make_folder(const std::string& path);

/// Readers see the old file or the whole new one, even if this process is killed. Creates missing folders. A
/// path that is no regular file, such as /dev/stdout, is written in place. Throws a `Refusal` that names the
/// cause.
void write_file_atomically(const std::string& path, std::string_view content);

/// Returns the path without `..` steps, and relative to the working folder if it lies within that.
std::string short_path(const std::string& path);

}  // namespace warpfuzz
