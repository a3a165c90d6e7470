#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cases/artefact.hpp"
#include "cases/case_file.hpp"

namespace warpfuzz {

/// `LoadedCase` is a case file or an artefact whose target and device model this program has.
struct LoadedCase {
  std::string path;
  CaseFile saved;
  uint64_t seed = 0;  ///< An artefact has this seed for the draws that its choices leave open.
  bool is_artefact = false;
};

/// A `Family` holds the targets among which artefacts choose. If it is empty, each artefact must name its
/// own.
using Family = std::vector<FamilyMember>;

/// Returns the targets that the patterns select; none without patterns.
Family family_of(const std::vector<std::string>& patterns);

/// Returns the path itself, or the case files and artefacts in a folder and its subfolders, sorted. Throws a
/// `Refusal` if a folder has none.
std::vector<std::string> case_paths_at(const std::string& path);

/// Throws a `Refusal` that names the file.
LoadedCase load_runnable(const std::string& path, const Family& family = {});

}  // namespace warpfuzz
