#pragma once

#include <string>
#include <vector>

namespace warpfuzz {

struct StarterFile {
  std::string name;
  std::string text;
};

/// Returns the files of the folder `starter`, which the build puts in the program.
std::vector<StarterFile> starter_files();

}  // namespace warpfuzz
