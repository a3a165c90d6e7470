#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct archive;
struct archive_entry;

namespace warpfuzz {

/// A regular file of an archive.
struct Member {
  std::string path;
  std::string bytes;
};

struct NotPacked {};
struct Decompressed {
  std::string bytes;
};
using Members = std::vector<Member>;
using Unpacked = std::variant<NotPacked, Decompressed, Members>;

/// Unpacks tar and zip archives and gzip, bzip2, xz, zstd and LZ4 streams, in memory. libarchive tells them
/// by their content.
class Unpacker {
 public:
  /// The limit is for all calls together, so that an archive within an archive gets what is left.
  explicit Unpacker(size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Throws a `Refusal` that starts with `name` if the file is damaged or over a limit.
  Unpacked unpack(std::string_view bytes, const std::string& name);

 private:
  Members read_members(archive* reader, archive_entry* first, const std::string& name);
  std::string read_data(archive* reader, const std::string& name);
  void count_bytes(size_t size, const std::string& name);

  size_t max_bytes_;
  size_t used_bytes_ = 0;
};

}  // namespace warpfuzz
