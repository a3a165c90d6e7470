#pragma once

#include <string>
#include <string_view>

#include "harness/libfuzzer/invocation.hpp"
#include "harness/replay/case_sources.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz::libfuzzer {

/// A `Selection` holds the targets and the device model that WARPFUZZ_TARGETS and WARPFUZZ_DEVICE ask for,
/// and so decides what an input's bytes mean.
class Selection {
 public:
  /// Throws a `Refusal` if they name nothing.
  Selection();

  /// Decodes any bytes; a case file decodes as the case that it holds. An input that names a target which is
  /// not selected goes to one that is.
  Artefact decode(std::string_view bytes) const;
  /// Decodes an input for a replay, which may name any target of the program and any model.
  Artefact decode_as_named(std::string_view bytes) const;

  /// Returns the model of a search: the pinned one, else the default one, else the first that a target lists.
  /// For "any" it is one of a random target's, unless this is a merge, which must judge all its inputs alike.
  std::string search_device(const Invocation& invocation) const;
  /// Throws a `Refusal` if no target runs on it, and names those that do not.
  Targets targets_on(const std::string& device) const;

 private:
  Family family_;
  std::string pinned_;
  bool draws_device_ = false;
};

/// Throws a `NewerFormat` if the bytes are a case file or an artefact of a later version.
void refuse_newer_input(std::string_view bytes, const std::string& path);

/// Returns the target that the bytes name if this program has none of that name, and otherwise an empty text.
std::string foreign_target_of(std::string_view bytes);

}  // namespace warpfuzz::libfuzzer
