#include "ptx/fat_binary.hpp"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <tuple>

#include "support/errors.hpp"

namespace warpfuzz::ptx {
namespace {

struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const std::byte* image;
  /// Only `kLinkedWrapperVersion` has this list, which ends with null.
  const std::byte* const* linked_images;
};

struct ImageHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint32_t isa_version;
  int32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t plain_bytes;
};

struct Entry {
  EntryHeader header;
  std::span<const std::byte> payload;
  std::string_view options;  ///< It is the whole header, which ends with the options for ptxas.
};

constexpr uint32_t kWrapperMagic = 0x466243b1;
constexpr uint32_t kLinkedWrapperVersion = 2;
constexpr uint32_t kImageMagic = 0xba55ed50;
constexpr uint16_t kPtxEntry = 1;
constexpr uint16_t kCubinEntry = 2;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kArchitectureSpecificFlag = 0x100000;
constexpr uint64_t kFamilySpecificFlag = 0x200000;
constexpr uint64_t kMaxPtxBytes = uint64_t{1} << 30;

[[noreturn]] void damaged(std::string_view how) {
  throw Refusal(fmt::format("the fat binary is damaged: {}", how));
}

std::span<const std::byte> part(std::span<const std::byte> bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged("it is shorter than its headers say");
  return bytes.subspan(offset, size);
}

template <class Header>
Header read_header(std::span<const std::byte> bytes) {
  Header header;
  std::memcpy(&header, part(bytes, 0, sizeof header).data(), sizeof header);
  if (header.header_bytes < sizeof header) damaged("a header is too short");
  return header;
}

/// Unpacks a zstd frame. The buffer grows with what comes out, so a header's claim alone costs no memory.
std::string unpack_zstd(std::span<const std::byte> packed, uint64_t claimed) {
  constexpr uint64_t kUsualRatio = 16;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_inBuffer in = {packed.data(), packed.size(), 0};
  std::string text;
  for (uint64_t room = kUsualRatio * (packed.size() + 1);; room *= 2) {
    const size_t filled = text.size();
    text.resize(std::min(room, claimed));
    ZSTD_outBuffer out = {text.data(), text.size(), filled};
    const size_t left = ZSTD_decompressStream(context.get(), &out, &in);
    if (left == 0) return text;
    if (ZSTD_isError(left) != 0 || out.pos < out.size || room >= claimed)
      damaged("its PTX does not decompress");
  }
}

std::string unpack_lz4(std::span<const std::byte> packed, uint64_t claimed) {
  constexpr uint64_t kBestRatio = 255;
  std::string text(std::min(kBestRatio * packed.size(), claimed), '\0');
  if (LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), text.data(),
                          static_cast<int>(packed.size()), static_cast<int>(text.size())) < 0) {
    damaged("its PTX does not decompress");
  }
  return text;
}

/// Returns the entry's text, unpacked if need be. Zero bytes may follow it.
std::string text_of(const Entry& entry) {
  const EntryHeader& header = entry.header;
  const bool is_packed = (header.flags & (kLz4Flag | kZstdFlag)) != 0;
  if (const uint64_t size = std::max<uint64_t>(is_packed ? header.plain_bytes : 0, entry.payload.size());
      size > kMaxPtxBytes) {
    throw Refusal(fmt::format("a fat binary claims {} bytes of PTX, which is over the limit of {} GiB", size,
                              kMaxPtxBytes >> 30));
  }
  if (!is_packed) return {reinterpret_cast<const char*>(entry.payload.data()), entry.payload.size()};
  const auto packed = part(entry.payload, 0, header.compressed_bytes);
  return ((header.flags & kZstdFlag) != 0 ? unpack_zstd : unpack_lz4)(packed, header.plain_bytes);
}

/// `Target` is what an entry was compiled for: sm_90, sm_100f or sm_90a.
struct Target {
  enum class Scope : uint8_t { Generic, Family, Architecture };

  explicit Target(const Entry& entry)
      : number(entry.header.architecture),
        scope((entry.header.flags & kArchitectureSpecificFlag) != 0 ? Scope::Architecture
              : (entry.header.flags & kFamilySpecificFlag) != 0     ? Scope::Family
                                                                    : Scope::Generic) {}

  bool has_major_of(int architecture) const { return number / 10 == architecture / 10; }
  /// This is the rule for PTX. Machine code must also have the card's major version.
  bool is_accepted_by(int architecture) const {
    if (scope == Scope::Architecture) return number == architecture;
    return number <= architecture && (scope == Scope::Generic || has_major_of(architecture));
  }
  std::string name(std::string_view prefix = "sm") const {
    const char* suffix = scope == Scope::Generic ? "" : scope == Scope::Family ? "f" : "a";
    return fmt::format("{}_{}{}", prefix, number, suffix);
  }
  bool operator==(const Target&) const = default;

  int number;
  Scope scope;
};

std::span<const std::byte> whole_image(const std::byte* image) {
  const auto header = read_header<ImageHeader>({image, sizeof(ImageHeader)});
  return {image, header.header_bytes + header.entry_bytes};
}

const Wrapper& wrapper_at(const void* wrapper) {
  const auto& registered = *static_cast<const Wrapper*>(wrapper);
  if (registered.magic != kWrapperMagic) damaged("its wrapper's magic number is wrong");
  return registered;
}

std::vector<Entry> entries_of(std::span<const std::byte> image, uint16_t kind) {
  const auto image_header = read_header<ImageHeader>(image);
  if (image_header.magic != kImageMagic) damaged("its magic number is wrong");
  std::vector<Entry> entries;
  for (auto rest = part(image, image_header.header_bytes, image_header.entry_bytes); !rest.empty();) {
    const auto header = read_header<EntryHeader>(rest);
    const Entry entry{header,
                      part(rest, header.header_bytes, header.padded_bytes),
                      {reinterpret_cast<const char*>(rest.data()), header.header_bytes}};
    rest = rest.subspan(header.header_bytes + header.padded_bytes);
    if (header.kind == kind) entries.push_back(entry);
  }
  return entries;
}

/// Generic code that is too new is the last resort, so that any program can be tried within an old card's
/// limits. Specific code is never taken for another card.
std::optional<Entry> best_of(std::vector<Entry> entries, int architecture) {
  std::erase_if(entries, [&](const Entry& entry) {
    const Target target(entry);
    return target.scope != Target::Scope::Generic && !target.is_accepted_by(architecture);
  });
  if (entries.empty()) return std::nullopt;
  return std::ranges::max(entries, {}, [&](const Entry& entry) {
    const Target target(entry);
    const bool is_accepted = target.is_accepted_by(architecture);
    return std::tuple(is_accepted, is_accepted ? target.number : -int64_t{target.number}, target.scope);
  });
}

std::optional<Entry> best_cubin(std::span<const std::byte> image, int architecture) {
  return best_of(entries_of(image, kCubinEntry), architecture);
}

/// Returns the target of the machine code that the card would run, if it has any.
std::optional<Target> machine_code_for(std::span<const std::byte> image, int architecture) {
  const std::optional<Entry> cubin = best_cubin(image, architecture);
  if (!cubin) return std::nullopt;
  const Target target(*cubin);
  if (!target.is_accepted_by(architecture) || !target.has_major_of(architecture)) return std::nullopt;
  return target;
}

std::optional<Entry> best_ptx(std::span<const std::byte> image, int architecture) {
  const std::vector<Entry> entries = entries_of(image, kPtxEntry);
  const std::optional<Target> machine_code = machine_code_for(image, architecture);
  const auto twin =
      std::ranges::find_if(entries, [&](const Entry& entry) { return machine_code == Target(entry); });
  return twin != entries.end() ? *twin : best_of(entries, architecture);
}

/// Returns the images of the objects that were linked with `-rdc`, or else the registered one.
std::vector<std::span<const std::byte>> images_with_ptx(const void* wrapper) {
  const Wrapper& registered = wrapper_at(wrapper);
  std::vector<std::span<const std::byte>> images;
  const auto add = [&](const std::byte* image) {
    if (!entries_of(whole_image(image), kPtxEntry).empty()) images.push_back(whole_image(image));
  };
  if (registered.version == kLinkedWrapperVersion && registered.linked_images != nullptr) {
    for (const auto* image = registered.linked_images; *image != nullptr; ++image) add(*image);
  }
  if (images.empty()) add(registered.image);
  return images;
}

/// The PTX to add is that of the machine code, so that the same branches are compiled.
[[noreturn]] void refuse_for_want_of_ptx(std::span<const std::byte> image, int architecture) {
  const std::vector<Entry> cubins = entries_of(image, kCubinEntry);
  const std::string wanted =
      cubins.empty() ? "compute_80"
                     : Target(best_of(cubins, architecture).value_or(cubins.front())).name("compute");
  throw Refusal(fmt::format(
      "the kernels were built with no PTX, which the emulator needs. Build them in a fresh folder after: "
      "export NVCC_APPEND_FLAGS=\"$NVCC_APPEND_FLAGS -gencode arch={0},code={0} -lineinfo\"",
      wanted));
}

[[noreturn]] void refuse_other_cards_ptx(std::span<const std::byte> image, int architecture) {
  const Target target(entries_of(image, kPtxEntry).front());
  throw Refusal(
      fmt::format("the kernels have PTX for {}, and none that an sm_{} card accepts; give --device sm_{}, or "
                  "build them for "
                  "sm_{} too",
                  target.name(), architecture, target.number, architecture));
}

}  // namespace

std::string registered_cubin(const void* wrapper, int architecture) {
  const std::optional<Entry> best = best_cubin(registered_image(wrapper), architecture);
  return best ? text_of(*best) : "";
}

bool caps_registers(const void* wrapper, int architecture) {
  const std::optional<Entry> best = best_ptx(registered_image(wrapper), architecture);
  return best && best->options.find("maxrregcount") != std::string_view::npos;
}

std::optional<std::string> extract_ptx(std::span<const std::byte> image, int architecture) {
  const std::optional<Entry> best = best_ptx(image, architecture);
  if (!best) return std::nullopt;
  std::string text = text_of(*best);
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::span<const std::byte> registered_image(const void* wrapper) {
  return whole_image(wrapper_at(wrapper).image);
}

std::vector<std::string> registered_ptx(const void* wrapper, int architecture) {
  std::vector<std::string> texts;
  for (const std::span<const std::byte> image : images_with_ptx(wrapper)) {
    if (auto text = extract_ptx(image, architecture)) texts.push_back(std::move(*text));
  }
  return texts;
}

std::vector<std::string> extract_registered_ptx(const void* wrapper, int architecture) {
  std::vector<std::string> texts = registered_ptx(wrapper, architecture);
  if (!texts.empty()) return texts;
  const auto images = images_with_ptx(wrapper);
  if (images.empty() || machine_code_for(registered_image(wrapper), architecture))
    refuse_for_want_of_ptx(registered_image(wrapper), architecture);
  refuse_other_cards_ptx(images.front(), architecture);
}

std::vector<CodeChoice> code_choices(const void* wrapper, int architecture, bool takes_ptx) {
  const std::optional<Target> machine_code = machine_code_for(registered_image(wrapper), architecture);
  std::vector<CodeChoice> choices;
  for (const std::span<const std::byte> image : images_with_ptx(wrapper)) {
    const std::optional<Entry> entry = best_ptx(image, architecture);
    if (!entry || (machine_code && !takes_ptx)) continue;
    const Target ptx(*entry);
    const Target on_card = machine_code.value_or(ptx);
    choices.push_back({ptx.name(), on_card.is_accepted_by(architecture) ? on_card.name() : ""});
  }
  if (choices.empty() && machine_code) choices.push_back({machine_code->name(), machine_code->name()});
  return choices;
}

}  // namespace warpfuzz::ptx
