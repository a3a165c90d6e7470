#pragma once

/// This is what the files of the auditor share.
namespace warpfuzz::run {

/// Returns the run's folder as the process's first environment named it. It is empty outside a run.
const char* run_folder();

/// Does nothing unless the program is a Python interpreter. Call it before `main`.
void prepare_python();

}  // namespace warpfuzz::run
