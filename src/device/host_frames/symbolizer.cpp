#include "device/host_frames/symbolizer.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "device/host_frames/script.hpp"
#include "device/modules/registry.hpp"
#include "model/function_names.hpp"
#include "support/installation.hpp"

namespace warpfuzz::device {
namespace {

using DieArray = std::unique_ptr<Dwarf_Die, void (*)(void*)>;

std::string function_name(Dwarf_Die* die) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
  if (name == nullptr) name = dwarf_diename(die);
  return name == nullptr ? "" : demangle(name);
}

Dwarf_Word number_of(Dwarf_Die* die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
  return value;
}

std::string full_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return "";
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return installed_source(file[0] == '/' || folder == nullptr ? file : std::string(folder) + "/" + file);
}

SourceFrame call_site(Dwarf_Die* unit, Dwarf_Die* inlined) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(unit, &files, nullptr) != 0) return {};
  return {
      .file = full_path(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr)),
      .line = static_cast<uint32_t>(number_of(inlined, DW_AT_call_line))};
}

/// Adds the frames at `address`, innermost first. The last is left without a name.
void add_source_frames(Dwarf_Die* unit, Dwarf_Addr address, std::vector<SourceFrame>& frames) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  dwarf_lineno(row, &line);
  frames.push_back(
      {.file = full_path(unit, dwarf_linesrc(row, nullptr, nullptr)), .line = static_cast<uint32_t>(line)});
  Dwarf_Die* found = nullptr;
  if (dwarf_getscopes(unit, address, &found) <= 0) return;
  const DieArray innermost(found, std::free);
  const int depth = dwarf_getscopes_die(innermost.get(), &found);
  if (depth <= 0) return;
  const DieArray scopes(found, std::free);
  for (Dwarf_Die* scope = scopes.get(); scope != scopes.get() + depth; ++scope) {
    if (dwarf_tag(scope) == DW_TAG_subprogram) break;
    if (dwarf_tag(scope) != DW_TAG_inlined_subroutine) continue;
    frames.back().function = function_name(scope);
    frames.push_back(call_site(unit, scope));
  }
}

/// Clang writes no address index, so its units must be searched.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) > 0) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) > 0) break;
  }
  return unit;
}

/// Only the binary's own debug information is read: the standard search may ask a server over the network.
int no_separate_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                           char**) {
  return -1;
}

bool is_system_or_stand_in(Dwfl_Module* module) {
  const std::string_view path =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  const std::string_view file = path.substr(path.rfind('/') + 1);
  constexpr std::array<std::string_view, 8> kPrefixes = {"libc.so",      "libcuda.so",  "libstdc++.so",
                                                         "libgcc_s.so",  "libffi",      "ld-linux",
                                                         "libcudart.so", "libwarpfuzz-"};
  return is_framework_file(path) ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return file.starts_with(prefix); });
}

class Symbolizer {
 public:
  const std::vector<SourceFrame>& frames_at(uintptr_t return_address) {
    const auto [entry, added] = known_.try_emplace(return_address);
    if (added) entry->second = look_up(return_address - 1);
    return entry->second;
  }

 private:
  Dwfl_Module* module_at(Dwarf_Addr address) {
    if (Dwfl_Module* module = dwfl_addrmodule(session_, address)) return module;
    dwfl_report_begin(session_);
    dwfl_linux_proc_report(session_, getpid());
    dwfl_report_end(session_, nullptr, nullptr);
    return dwfl_addrmodule(session_, address);
  }

  std::vector<SourceFrame> look_up(Dwarf_Addr address) {
    Dwfl_Module* module = module_at(address);
    if (module == nullptr || is_system_or_stand_in(module)) return {};
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    if (name == nullptr || registry().kernel(reinterpret_cast<const void*>(address - offset))) return {};
    std::vector<SourceFrame> frames;
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = unit_at(module, address, bias)) add_source_frames(unit, address - bias, frames);
    if (frames.empty()) frames.emplace_back();
    // The compiler's clones and the linker's versions: "f.cold", "f@@VERSION".
    const std::string_view plain(name);
    frames.back().function = demangle(std::string(plain.substr(0, plain.find_first_of(".@"))));
    return frames;
  }

  static constexpr Dwfl_Callbacks kCallbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                                .find_debuginfo = no_separate_debug_file};
  Dwfl* session_ = dwfl_begin(&kCallbacks);
  std::unordered_map<uintptr_t, std::vector<SourceFrame>> known_;
};

bool is_warpfuzz(const SourceFrame& frame) {
  return plain_function_name(frame.function).starts_with("warpfuzz::") ||
         frame.file.find("/include/warpfuzz/") != std::string::npos;
}

bool is_sanitizer(const SourceFrame& frame) {
  constexpr std::array<std::string_view, 4> kPrefixes = {"__sanitizer", "__asan", "__ubsan", "__interceptor"};
  return frame.file.find("/libsanitizer/") != std::string::npos ||
         frame.file.find("/compiler-rt/") != std::string::npos ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return frame.function.starts_with(prefix); });
}

/// A user's project may have folders of the same names, so the whole path must agree.
bool is_in_own_sources(const SourceFrame& frame) {
  constexpr std::string_view kThisFile = __FILE__;
  return frame.file.find(kThisFile.substr(0, kThisFile.rfind("device/host_frames/"))) != std::string::npos;
}

bool is_plumbing(const SourceFrame& frame) {
  const std::string name = plain_function_name(frame.function);
  const bool runtime_api = name.size() > 4 && name.starts_with("cuda") && name[4] >= 'A' && name[4] <= 'Z' &&
                           (frame.file.empty() || frame.file.find("cuda_runtime") != std::string::npos);
  return runtime_api || is_in_own_sources(frame) || name.starts_with("__cuda") ||
         name.find("__device_stub_") != std::string::npos || name.starts_with("std::_") ||
         name.starts_with("std::function::");
}

/// A user's function may be named alike, but then it is seldom the innermost, or it has a file.
bool is_driver_function(const SourceFrame& frame) {
  const std::string& name = frame.function;
  const bool is_generated = frame.file.ends_with("/cuda/driver_api/entry_points.cpp");
  return (frame.file.empty() || is_generated) && name.size() > 2 && name.starts_with("cu") &&
         name[2] >= 'A' && name[2] <= 'Z' && name.find('(') == std::string::npos;
}

std::vector<SourceFrame> users_frames(Symbolizer& symbolizer, const Site& site, std::string_view kernel) {
  std::vector<SourceFrame> stack;
  for (const uintptr_t address : site.host_addresses) {
    if (const SourceFrame* frame = script_frame(address)) {
      stack.push_back(*frame);
      continue;
    }
    const std::vector<SourceFrame>& frames = symbolizer.frames_at(address);
    // What the compiler inlined into warpfuzz's functions is warpfuzz's too.
    if (!frames.empty() && is_warpfuzz(frames.back())) {
      if (!stack.empty()) return stack;
      continue;
    }
    for (const SourceFrame& frame : frames) {
      if (is_warpfuzz(frame) || is_plumbing(frame) || is_sanitizer(frame) || frame.function == kernel)
        continue;
      if (stack.empty() && is_driver_function(frame)) continue;
      stack.push_back(frame);
      if (frame.function == "main") return stack;
    }
  }
  return stack;
}

}  // namespace

void resolve_host_frames(Finding& finding) {
  static std::mutex mutex;
  static auto* const symbolizer = new Symbolizer;
  const std::lock_guard lock(mutex);
  for (Site& site : finding.sites) {
    if (site.stack.empty()) site.stack = users_frames(*symbolizer, site, finding.kernel);
    site.host_addresses.clear();
  }
}

}  // namespace warpfuzz::device
