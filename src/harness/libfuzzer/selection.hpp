#pragma once

#include <string>
#include <string_view>

#include "harness/libfuzzer/invocation.hpp"
#include "harness/replay/case_sources.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz::libfuzzer {

/// Empty if it is not set.
std::string environment_variable(const char* name);

/// The targets and the device model that WARPFUZZ_TARGETS and WARPFUZZ_DEVICE ask for, and so what an input's
/// bytes mean.
class Selection {
 public:
  /// Throws a `Refusal` if they name nothing.
  Selection();

  /// Any bytes decode, and a case file does as what it holds. One that names a target which is not selected
  /// goes to one that is.
  Artefact decode(std::string_view bytes) const;
  /// For a replay, which takes any target of the program and any model at its word.
  Artefact decode_as_named(std::string_view bytes) const;

  /// The model of a search: the pinned one, else the default one, else the first that a target lists. For
  /// "any" it is one of a random target's, unless this is a merge, which must judge all its inputs alike.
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

/// The target that the bytes name, if this program has none of that name. Otherwise empty.
std::string foreign_target_of(std::string_view bytes);

}  // namespace warpfuzz::libfuzzer
