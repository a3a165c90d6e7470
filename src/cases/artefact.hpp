#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases/script.hpp"

namespace warpfuzz {

/// An input of a stock libFuzzer binary. Its bytes are the line "warpfuzz artefact 1 TARGET DEVICE", and then
/// an encoded script.
struct Artefact {
  std::string target;
  std::string device;
  Script script;
};

/// A target that a family's artefacts may name, with at least one device model.
struct FamilyMember {
  std::string target;
  std::vector<std::string> devices;
};

std::string encode_artefact(const Artefact& artefact);

/// Whether the bytes start as an artefact of any version does.
bool has_artefact_heading(std::string_view bytes);

/// Throws a `NewerFormat` if the bytes are an artefact of a later version.
void refuse_newer_artefact(std::string_view bytes);

/// Takes the heading at its word. Throws a `Refusal` if it is missing or damaged, or a `NewerFormat`.
Artefact read_artefact(std::string_view bytes);

/// Any bytes decode; those without a sound heading are a bare script. Where they name no member of `family`,
/// which must not be empty, or no model of that member, the script's seed chooses one.
Artefact decode_artefact(std::string_view bytes, std::span<const FamilyMember> family);

}  // namespace warpfuzz
