#include "cases/artefact.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "model/format_version.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::string_view kArtefactHeading = "warpfuzz artefact ";
constexpr uint64_t kArtefactVersion = 1;
constexpr size_t kLongestHeading = 1024;

/// Returns the rest of the heading's line after its fixed words, or nothing if there is no heading.
std::string_view heading_fields(std::string_view bytes) {
  const size_t end = bytes.substr(0, kLongestHeading).find('\n');
  if (!has_artefact_heading(bytes) || end == std::string_view::npos) return {};
  return bytes.substr(kArtefactHeading.size(), end - kArtefactHeading.size());
}

/// Takes the next word as a version, and returns zero if it is no number.
uint64_t take_version(std::string_view& fields) {
  const std::string_view word = take_word(fields);
  uint64_t version = 0;
  return std::from_chars(word.data(), word.data() + word.size(), version).ptr == word.data() + word.size()
             ? version
             : 0;
}

std::optional<Artefact> parse(std::string_view bytes) {
  std::string_view fields = heading_fields(bytes);
  const uint64_t version = take_version(fields);
  const std::string_view target = take_word(fields);
  const std::string_view device = take_word(fields);
  if (version != kArtefactVersion || device.empty() || !trim(fields).empty()) return std::nullopt;
  return Artefact{std::string(target), std::string(device),
                  decode_script(bytes.substr(bytes.find('\n') + 1))};
}

}  // namespace

std::string encode_artefact(const Artefact& artefact) {
  return fmt::format("{}{} {} {}\n", kArtefactHeading, kArtefactVersion, artefact.target, artefact.device) +
         encode_script(artefact.script);
}

bool has_artefact_heading(std::string_view bytes) { return bytes.starts_with(kArtefactHeading); }

void refuse_newer_artefact(std::string_view bytes) {
  std::string_view fields = heading_fields(bytes);
  require_known_version("artefact", std::max(take_version(fields), kArtefactVersion), kArtefactVersion);
}

Artefact read_artefact(std::string_view bytes) {
  if (std::optional<Artefact> artefact = parse(bytes)) return std::move(*artefact);
  refuse_newer_artefact(bytes);
  throw Refusal(fmt::format("an artefact starts with the line '{}{} TARGET DEVICE'", kArtefactHeading,
                            kArtefactVersion));
}

Artefact decode_artefact(std::string_view bytes, std::span<const FamilyMember> family) {
  std::optional<Artefact> parsed = parse(bytes);
  Artefact artefact = parsed ? std::move(*parsed) : Artefact{.script = decode_script(bytes)};
  const uint64_t lot = scramble(artefact.script.seed);
  const auto named = std::ranges::find(family, artefact.target, &FamilyMember::target);
  const FamilyMember& member = named != family.end() ? *named : family[lot % family.size()];
  artefact.target = member.target;
  if (std::ranges::find(member.devices, artefact.device) == member.devices.end())
    artefact.device = member.devices[lot / family.size() % member.devices.size()];
  return artefact;
}

}  // namespace warpfuzz
