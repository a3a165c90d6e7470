// This is part of the auditor, so it uses no C++ library. It has a Python interpreter import warpfuzz's
// package before the user's script. An audit hook does that whatever the interpreter's flags and environment,
// and whether or not the package is installed for it.
#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "cuda/loader/auditor.hpp"

namespace warpfuzz::run {
namespace {

using AuditHook = int(const char* event, void* arguments, void* data);

int (*run_python)(const char* code, void* flags) = nullptr;
/// It is in hexadecimal, which needs no quoting.
char own_path[2 * PATH_MAX + 1];

int on_audit_event(const char* event, void* /*arguments*/, void* /*data*/) {
  constexpr char kStart[] = "cpython.run_";
  static bool has_started = false;
  if (has_started || std::strncmp(event, kStart, sizeof kStart - 1) != 0) return 0;
  has_started = true;
  static char code[sizeof own_path + 512];
  std::snprintf(
      code, sizeof code,
      "exec(\"import os, importlib.machinery as machinery\\n"
      "__file__ = os.path.dirname(os.fsdecode(bytes.fromhex('%s'))) + '/python/warpfuzz/_startup.py'\\n"
      "exec(machinery.SourceFileLoader('startup', __file__).get_code('startup'))\", {})",
      own_path);
  // Python has printed the cause. To go on would leave the script half checked.
  if (run_python(code, nullptr) != 0) _exit(2);
  return 0;
}

}  // namespace

void prepare_python() {
  void* program = dlmopen(LM_ID_BASE, nullptr, RTLD_LAZY);
  auto* add_hook = reinterpret_cast<int (*)(AuditHook*, void*)>(dlsym(program, "PySys_AddAuditHook"));
  Dl_info self;
  if (add_hook == nullptr || dladdr(own_path, &self) == 0) return;
  run_python = reinterpret_cast<decltype(run_python)>(dlsym(program, "PyRun_SimpleStringFlags"));
  for (size_t i = 0; i < PATH_MAX && self.dli_fname[i] != '\0'; ++i)
    std::snprintf(&own_path[2 * i], 3, "%02x", static_cast<unsigned char>(self.dli_fname[i]));
  add_hook(on_audit_event, nullptr);
}

}  // namespace warpfuzz::run
