#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <string>

#include "formats/archives/input_file.hpp"
#include "formats/archives/unpacker.hpp"
#include "support/errors.hpp"

namespace warpfuzz {

/// The format, filter and options have libarchive's names. A path that ends with a slash is a folder.
inline std::string pack(const Members& members, const char* format, const char* filter = nullptr,
                        const char* options = "") {
  std::string bytes(size_t{4} << 20, '\0');
  size_t size = 0;
  archive* writer = archive_write_new();
  EXPECT_EQ(archive_write_set_format_by_name(writer, format), ARCHIVE_OK);
  EXPECT_EQ(filter == nullptr ? ARCHIVE_OK : archive_write_add_filter_by_name(writer, filter), ARCHIVE_OK);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.path.c_str());
    archive_entry_set_filetype(entry, member.path.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(member.bytes));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, member.bytes.data(), member.bytes.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  return bytes.substr(0, size);
}

inline std::string compress(const std::string& bytes, const char* filter = "gzip") {
  return pack({{"data", bytes}}, "raw", filter);
}

/// The message, or "accepted".
inline std::string input_refusal(const std::string& bytes, const std::string& name,
                                 size_t max_unpacked_bytes = kMaxInputBytes) {
  try {
    read_input_file(bytes, name, max_unpacked_bytes);
    return "accepted";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

}  // namespace warpfuzz
