#pragma once

#include <sys/types.h>

#include <sstream>
#include <string>

#include "support/files.hpp"

namespace warpfuzz {

struct ProcessStatus {
  char state = 0;  ///< The state is a letter such as 'R' for runnable, or zero if the process has gone.
  pid_t parent = 0;
};

/// `folder` is that of a process or a thread under /proc.
inline ProcessStatus process_status(const std::string& folder) {
  // The file starts "ID (NAME) STATE PARENT", and the name may hold anything.
  const std::string text = read_if_present(folder + "/stat");
  ProcessStatus status;
  std::istringstream(text.substr(text.rfind(')') + 1)) >> status.state >> status.parent;
  return status;
}

}  // namespace warpfuzz
