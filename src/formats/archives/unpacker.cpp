#include "formats/archives/unpacker.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <clocale>
#include <memory>
#include <new>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxMembers = 10'000;
constexpr size_t kBlockBytes = size_t{64} << 10;

using ArchiveReader = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// Switches the thread to UTF-8 while it lives. libarchive gives members' names in the thread's locale, and
/// gives none for a name that the C locale cannot spell.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t previous_;
};

[[noreturn]] void refuse_as_damaged(archive* reader, const std::string& name) {
  const char* cause = archive_error_string(reader);
  throw Refusal(fmt::format("{}: it cannot be unpacked, and may be cut short or damaged{}", name,
                            cause == nullptr ? "" : ": " + printable(trim(cause))));
}

/// Opens a reader for the formats that we take. The filters are named one by one, since some of libarchive's
/// others start programs.
ArchiveReader open_reader(std::string_view bytes, const std::string& name) {
  ArchiveReader reader(archive_read_new(), archive_read_free);
  if (!reader) throw std::bad_alloc();
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_filter_lz4, archive_read_support_format_tar,
        archive_read_support_format_zip, archive_read_support_format_raw,
        archive_read_support_format_empty}) {
    support(reader.get());
  }
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    refuse_as_damaged(reader.get(), name);
  return reader;
}

/// Returns the next entry, or null at the end. Warnings are ignored, since they are about a name or an
/// attribute and leave the data readable.
archive_entry* next_entry(archive* reader, const std::string& name) {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(reader, &entry);
  if (status == ARCHIVE_EOF) return nullptr;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse_as_damaged(reader, name);
  return entry;
}

}  // namespace

Unpacked Unpacker::unpack(std::string_view bytes, const std::string& name) {
  const Utf8Locale locale;
  const ArchiveReader reader = open_reader(bytes, name);
  archive_entry* first = next_entry(reader.get(), name);
  const int format = archive_format(reader.get());
  if (format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY)
    return read_members(reader.get(), first, name);
  if (archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE) return NotPacked{};
  return Decompressed{first == nullptr ? "" : read_data(reader.get(), name)};
}

Members Unpacker::read_members(archive* reader, archive_entry* first, const std::string& name) {
  Members members;
  size_t count = 0;
  for (archive_entry* entry = first; entry != nullptr; entry = next_entry(reader, name)) {
    if (++count > kMaxMembers)
      throw Refusal(fmt::format("{}: it is over the limit of {} members", name, with_commas(kMaxMembers)));
    const char* path = archive_entry_pathname(entry);
    // Every entry is read, since skipping would unpack it too, and with no limit.
    Member member = {path == nullptr ? "" : path, read_data(reader, name)};
    count_bytes(member.path.size(), name);
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr)
      members.push_back(std::move(member));
  }
  return members;
}

std::string Unpacker::read_data(archive* reader, const std::string& name) {
  std::string bytes;
  std::string block(kBlockBytes, '\0');
  while (const la_ssize_t size = archive_read_data(reader, block.data(), block.size())) {
    if (size < 0) refuse_as_damaged(reader, name);
    count_bytes(static_cast<size_t>(size), name);
    bytes.append(block, 0, static_cast<size_t>(size));
  }
  return bytes;
}

void Unpacker::count_bytes(size_t size, const std::string& name) {
  used_bytes_ += size;
  if (used_bytes_ > max_bytes_)
    throw Refusal(fmt::format("{}: it unpacks to over the limit of {} bytes", name, with_commas(max_bytes_)));
}

}  // namespace warpfuzz
