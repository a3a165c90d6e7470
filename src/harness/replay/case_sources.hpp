#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cases/artefact.hpp"
#include "cases/case_file.hpp"

namespace warpfuzz {

/// A case file or an artefact whose target and device model this program has.
struct LoadedCase {
  std::string path;
  CaseFile saved;
  uint64_t seed = 0;  ///< An artefact's, for the draws that its choices leave open.
  bool is_artefact = false;
};

/// The targets among which artefacts choose. If it is empty, each artefact must name its own.
using Family = std::vector<FamilyMember>;

/// The targets that the patterns select; none without patterns.
Family family_of(const std::vector<std::string>& patterns);

/// The path itself, or the case files and artefacts in a folder and its subfolders, sorted. Throws a
/// `Refusal` if a folder has none.
std::vector<std::string> case_paths_at(const std::string& path);

/// Throws a `Refusal` that names the file.
LoadedCase load_runnable(const std::string& path, const Family& family = {});

}  // namespace warpfuzz
