#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/host_frames/call_stack.hpp"
#include "model/finding.hpp"

/// What the core knows of an interpreter that runs the user's script, and of the frameworks beneath it. Their
/// machine code tells the user nothing, so the script's own frames stand in for it.
namespace warpfuzz::device {

/// A script's call that is in progress on some thread.
struct ScriptCall {
  std::shared_ptr<const CallStack> stack;
  std::vector<std::string> arguments;  ///< A launch has them, in the script's own terms.
};

/// Returns a stack of made-up return addresses, which `script_frame` resolves. They are never given back.
std::shared_ptr<const CallStack> script_stack(std::vector<SourceFrame> frames);
/// Returns null for an address of machine code.
const SourceFrame* script_frame(uintptr_t return_address);

/// The frames and kernels of the files whose paths start so are no longer taken for the user's.
void add_framework(std::string path_prefix);
bool is_framework_file(std::string_view path);
/// Says whether a loaded file of a framework holds the address.
bool is_in_framework(const void* address);
bool hosts_script();

}  // namespace warpfuzz::device
