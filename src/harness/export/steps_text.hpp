#pragma once

#include <set>
#include <string>

#include "harness/export/data_text.hpp"

namespace warpfuzz {

/// Gives the statements that set up a slice's kernels and buffers and carry out its steps, in streams that
/// are ordered as its queues were. The download of a step N among `results` is left in the variable
/// `resultN`.
std::string steps_text(const transcript::Transcript& transcript, const transcript::Slice& slice,
                       const std::set<size_t>& results, DataText& text);

}  // namespace warpfuzz
