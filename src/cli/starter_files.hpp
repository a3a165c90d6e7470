#pragma once

#include <string>
#include <vector>

namespace warpfuzz {

struct StarterFile {
  std::string name;
  std::string text;
};

/// The files of the folder `starter`, which the build puts in the program.
std::vector<StarterFile> starter_files();

}  // namespace warpfuzz
