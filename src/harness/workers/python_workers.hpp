#pragma once

#include <string>
#include <vector>

#include "support/child_process.hpp"

/// A property that is written in Python runs in a worker that is an interpreter. The supervisor knows only
/// its name and its file.
namespace warpfuzz {

/// Returns the command that starts an interpreter for the file, with the package's `arguments`.
ChildCommand python_worker_command(const std::string& file, const std::vector<std::string>& arguments);

/// Call it before any worker starts.
void set_python_file(const std::string& target, const std::string& file);
/// Returns null for a target that is part of this program.
const std::string* python_file_of(const std::string& target);

}  // namespace warpfuzz
