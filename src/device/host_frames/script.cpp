#include "device/host_frames/script.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <mutex>

namespace warpfuzz::device {
namespace {

/// No code of a process lies this high.
constexpr uintptr_t kFirstScriptAddress = uintptr_t{1} << 63;

/// It is never destroyed, since findings may come during `exit`.
struct Script {
  std::mutex mutex;
  std::deque<SourceFrame> frames;
  std::vector<std::string> frameworks;
};

Script& script() {
  static auto* const instance = new Script;
  return *instance;
}

}  // namespace

std::shared_ptr<const CallStack> script_stack(std::vector<SourceFrame> frames) {
  const std::lock_guard lock(script().mutex);
  CallStack stack;
  for (SourceFrame& frame : frames) {
    stack.push_back(kFirstScriptAddress + script().frames.size());
    script().frames.push_back(std::move(frame));
  }
  return std::make_shared<const CallStack>(std::move(stack));
}

const SourceFrame* script_frame(uintptr_t return_address) {
  if (return_address < kFirstScriptAddress) return nullptr;
  const std::lock_guard lock(script().mutex);
  const uintptr_t index = return_address - kFirstScriptAddress;
  return index < script().frames.size() ? &script().frames[index] : nullptr;
}

void add_framework(std::string path_prefix) {
  const std::lock_guard lock(script().mutex);
  script().frameworks.push_back(std::move(path_prefix));
}

bool is_framework_file(std::string_view path) {
  const std::lock_guard lock(script().mutex);
  return std::ranges::any_of(script().frameworks,
                             [&](const std::string& prefix) { return path.starts_with(prefix); });
}

bool is_in_framework(const void* address) {
  Dl_info file;
  std::error_code gone;
  return hosts_script() && dladdr(address, &file) != 0 &&
         is_framework_file(std::filesystem::canonical(file.dli_fname, gone).native());
}

bool hosts_script() {
  const std::lock_guard lock(script().mutex);
  return !script().frameworks.empty();
}

}  // namespace warpfuzz::device
