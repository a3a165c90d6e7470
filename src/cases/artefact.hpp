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

/// A target that an artefact may name. It has at least one device model.
struct FamilyMember {
  std::string target;
  std::vector<std::string> devices;
};

std::string encode_artefact(const Artefact& artefact);

/// Whether the bytes start as an artefact of any version does.
bool has_artefact_heading(std::string_view bytes);

/// Throws a `NewerFormat` if the bytes are an artefact of a later version.
void refuse_newer_artefact(std::string_view bytes);

/// Reads an artefact, and trusts the target and device in its heading. Throws a `Refusal` if the heading is
/// missing or damaged, and a `NewerFormat` if it is of a later version.
Artefact read_artefact(std::string_view bytes);

/// Makes an artefact of any bytes. Those without a valid heading are taken as a bare script. If they name no
/// target of `family`, or no device model of that target, the script's seed chooses one. `family` must not be
/// empty.
Artefact decode_artefact(std::string_view bytes, std::span<const FamilyMember> family);

}  // namespace warpfuzz
