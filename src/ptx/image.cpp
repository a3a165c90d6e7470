#include "ptx/image.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <charconv>
#include <cstring>

#include "ptx/cubin.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"

namespace warpfuzz::ptx {
namespace {

constexpr std::string_view kFatBinaryStart = "\x50\xed\x55\xba";
constexpr std::string_view kWrapperStart = "\xb1\x43\x62\x46";
constexpr std::string_view kPackedStart = "warpfuzz-linked:";
constexpr size_t kFatHeaderBytes = 16;

template <class T>
void put_at(std::string& bytes, size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
}

/// Gives the first bytes of an image, as far as they are there.
std::string_view prefix_of(const char* image, uint64_t wanted, size_t room) {
  if (wanted > room) throw Refusal("the loaded code is damaged: it is shorter than its headers say");
  return {image, wanted};
}

std::string_view fat_binary_at(const char* image, size_t room) {
  uint16_t header_bytes = 0;
  uint64_t entry_bytes = 0;
  std::memcpy(&header_bytes, prefix_of(image, kFatHeaderBytes, room).data() + 6, sizeof header_bytes);
  std::memcpy(&entry_bytes, image + 8, sizeof entry_bytes);
  prefix_of(image, entry_bytes, room);
  return prefix_of(image, std::max<uint64_t>(header_bytes, kFatHeaderBytes) + entry_bytes, room);
}

/// What a fat binary's entry says of the code in it.
struct EntryTarget {
  int architecture = 0;
  uint64_t flags = 0;
};

/// Gives the word after the first directive of that name which starts a line or follows another directive.
std::string_view word_after(std::string_view text, std::string_view directive) {
  for (size_t at = text.find(directive); at != std::string_view::npos; at = text.find(directive, at + 1)) {
    const size_t line = text.rfind('\n', at) + 1;
    if (text.substr(line, at - line).find("//") != std::string_view::npos) continue;
    const size_t begin = text.find_first_not_of(" \t\r\n", at + directive.size());
    if (begin != std::string_view::npos)
      return text.substr(begin, text.find_first_of(" ,/\t\r\n", begin) - begin);
  }
  return {};
}

EntryTarget target_of(std::string_view text) {
  constexpr uint64_t kSpecificFlag = 0x100000;
  constexpr uint64_t kFamilyFlag = 0x200000;
  EntryTarget target;
  const std::string_view name = word_after(text, ".target");
  std::from_chars(name.data() + (name.find('_') + 1), name.data() + name.size(), target.architecture);
  if (name.ends_with('a')) target.flags |= kSpecificFlag;
  if (name.ends_with('f')) target.flags |= kFamilyFlag;
  return target;
}

void append_entry(std::string& image, uint16_t kind, std::string_view payload, const EntryTarget& target) {
  constexpr uint32_t kHeaderBytes = 64;
  const size_t start = image.size();
  const uint64_t padded = (payload.size() + 8) / 8 * 8;
  image.resize(start + kHeaderBytes + padded);
  put_at(image, start, kind);
  put_at(image, start + 4, kHeaderBytes);
  put_at(image, start + 8, padded);
  put_at(image, start + 28, target.architecture);
  put_at(image, start + 40, target.flags);
  payload.copy(&image[start + kHeaderBytes], payload.size());
}

/// The cubin stays with its PTX, since it tells how many registers each kernel takes. Only warpfuzz can read
/// the result, which has zero for its version.
std::string make_fat_binary(std::string_view text, std::string_view cubin = {}) {
  std::string image(kFatBinaryStart);
  image.resize(kFatHeaderBytes);
  EntryTarget target = target_of(text);
  append_entry(image, 1, text, target);
  if (!cubin.empty()) {
    target.architecture = cubin_architecture(cubin);
    append_entry(image, 2, cubin, target);
  }
  put_at(image, 6, uint16_t{kFatHeaderBytes});
  put_at(image, 8, uint64_t{image.size() - kFatHeaderBytes});
  return image;
}

Units units_of_cubin(std::string_view cubin, const PtxSource& source) {
  std::vector<std::string> texts = {source(cubin)};
  if (texts[0].empty()) texts = embedded_ptx(std::string(cubin));
  if (texts.empty()) {
    throw Refusal(
        "the program loads machine code with no PTX, which warpfuzz needs. If NVRTC made it in an earlier "
        "run, turn off the cache that kept it. "
        "Otherwise load PTX instead, or build the code in a fresh folder after: export "
        "NVCC_APPEND_FLAGS=\"$NVCC_APPEND_FLAGS -lineinfo\"");
  }
  Units units;
  for (const std::string& text : texts) units.push_back(make_fat_binary(text, units.empty() ? cubin : ""));
  return units;
}

Units units_of_fat_binary(std::string_view fat_binary, int architecture, const PtxSource& source) {
  const Image image({std::string(fat_binary)});
  if (!registered_ptx(image.wrapper(), architecture).empty()) return image.units();
  const std::string cubin = registered_cubin(image.wrapper(), architecture);
  return units_of_cubin(std::string_view(cubin).substr(0, cubin_size(cubin.data(), cubin.size())), source);
}

Units units_of_wrapper(const void* wrapper, int architecture, const PtxSource& source) {
  Units units;
  for (const std::string& text : registered_ptx(wrapper, architecture))
    units.push_back(make_fat_binary(text));
  if (units.size() > 1) return units;
  const std::span<const std::byte> whole = registered_image(wrapper);
  const std::string_view fat_binary(reinterpret_cast<const char*>(whole.data()), whole.size());
  const bool is_linked =
      !units.empty() && registered_ptx(Image({std::string(fat_binary)}).wrapper(), architecture).empty();
  return is_linked ? units : units_of_fat_binary(fat_binary, architecture, source);
}

/// A zero byte follows the last unit.
Units unpack_units(const char* image, size_t room) {
  Units units;
  for (size_t at = kPackedStart.size(); at < room && image[at] != '\0'; at += units.back().size())
    units.emplace_back(fat_binary_at(image + at, room - at));
  return units;
}

}  // namespace

Units read_units(const char* image, std::optional<size_t> size, int architecture, const PtxSource& source) {
  const size_t room = size.value_or(PTRDIFF_MAX);
  // No magic number has a zero byte, so this never reads past the end of a short text.
  const std::string_view text(image, size ? strnlen(image, room) : std::strlen(image));
  if (text.starts_with(kFatBinaryStart))
    return units_of_fat_binary(fat_binary_at(image, room), architecture, source);
  if (text.starts_with(kWrapperStart) && !size) return units_of_wrapper(image, architecture, source);
  if (text.starts_with(kPackedStart)) return unpack_units(image, room);
  if (text.starts_with(ELFMAG)) {
    const size_t cubin_bytes = cubin_size(image, room);
    return cubin_bytes == 0 ? Units() : units_of_cubin(prefix_of(image, cubin_bytes, room), source);
  }
  return word_after(text, ".version").empty() ? Units() : Units{make_fat_binary(text)};
}

std::string pack_units(const Units& units) {
  std::string packed(kPackedStart);
  for (const std::string& unit : units) packed += unit;
  return packed + '\0';
}

void cap_registers(Units& units, int architecture, uint32_t registers) {
  for (std::string& unit : units) {
    const Image image({unit});
    // Machine code that is there already is not compiled again.
    if (!registered_cubin(image.wrapper(), architecture).empty()) continue;
    const Module module = parse_module(extract_registered_ptx(image.wrapper(), architecture).front());
    std::string text;
    const char* copied = module.text->data();
    for (const Function& function : module.functions) {
      const std::string_view head(function.name.begin(), function.body_text.begin());
      if (!function.is_kernel || function.max_threads != 0 || function.required_threads ||
          head.find(".maxnreg") != std::string_view::npos)
        continue;
      const char* brace = head.data() + head.rfind('{');
      text += fmt::format("{} .maxnreg {} ", std::string_view(copied, brace), registers);
      copied = brace;
    }
    unit = make_fat_binary(text + copied);
  }
}

bool is_home_made(const void* wrapper) {
  Image::Wrapper fields;
  std::memcpy(&fields, wrapper, sizeof fields);
  const bool is_list =
      fields.version == 2 && fields.linked_images != nullptr && *fields.linked_images == fields.image;
  return is_list || (fields.image[4] == '\0' && fields.image[5] == '\0');
}

Image::Image(Units units) : units_(std::move(units)) {
  for (const std::string& unit : units_) list_.push_back(unit.data());
  list_.push_back(nullptr);
  const bool is_linked = units_.size() > 1;
  wrapper_ = {0, is_linked ? 2U : 1U, list_.front(), is_linked ? list_.data() : nullptr};
  std::memcpy(&wrapper_.magic, kWrapperStart.data(), sizeof wrapper_.magic);
}

}  // namespace warpfuzz::ptx
