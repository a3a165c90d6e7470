#include "harness/workers/crash_record.hpp"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "device/control.hpp"
#include "device/host_frames/call_stack.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/host_threads.hpp"
#include "device/stack_overflow.hpp"

namespace warpfuzz {
namespace {

constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, kTimeoutSignal};

struct Module {
  uintptr_t bias = 0;
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;
  bool is_system = false;
};

int add_module(dl_phdr_info* info, size_t /*size*/, void* modules) {
  Module module = {.bias = info->dlpi_addr};
  for (int i = 0; i < info->dlpi_phnum; ++i) {
    const auto& segment = info->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD) continue;
    module.begin = std::min<uintptr_t>(module.begin, module.bias + segment.p_vaddr);
    module.end = std::max<uintptr_t>(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
  }
  for (const char* name : {"/libc.so", "/libstdc++.so", "/libgcc_s.so", "linux-vdso"}) {
    module.is_system =
        module.is_system || std::string_view(info->dlpi_name).find(name) != std::string_view::npos;
  }
  static_cast<std::vector<Module>*>(modules)->push_back(module);
  return 0;
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  dl_iterate_phdr(add_module, &modules);
  return modules;
}

/// Signal handlers have no other way to their state.
struct HandlerState {
  CrashRecord* record = nullptr;
  pid_t process = 0;
  std::vector<Module> modules;
  bool has_written = false;
  std::array<struct sigaction, NSIG> previous{};
  std::array<char, size_t{1} << 18> stack{};
};
HandlerState* handler_state = nullptr;

/// The frames before the first one in the C library are the handler's own.
void write_stack(CrashRecord& record, const std::vector<Module>& modules) {
  std::array<void*, 48> addresses{};
  const int count = backtrace(addresses.data(), addresses.size());
  bool past_handler = false;
  for (int i = 0; i < count && record.frame_count < record.frames.size(); ++i) {
    const auto address = reinterpret_cast<uintptr_t>(addresses[i]);
    const auto module =
        std::ranges::find_if(modules, [&](const Module& m) { return address >= m.begin && address < m.end; });
    if (module == modules.end()) continue;
    if (past_handler && !module->is_system) {
      // The interrupted instruction is the one address that is no return address.
      const bool is_exact = record.signal != 0 && record.signal != SIGABRT && record.frame_count == 0;
      record.frames[record.frame_count] = {static_cast<uint32_t>(module - modules.begin()),
                                           address - module->bias + (is_exact ? 1 : 0)};
      ++record.frame_count;
    }
    past_handler = past_handler || module->is_system;
  }
}

void write_record(int signal, bool out_of_stack = false) {
  // A child that the property forked shares the memory, but is not the worker.
  if (getpid() != handler_state->process) return;
  // A sanitizer that reports the first signal then aborts.
  if (std::exchange(handler_state->has_written, true)) return;
  const device::CaseSummary summary = device::case_summary();
  *handler_state->record = {signal, summary.explains_host_failures(), summary.over_memory_cap,
                            handler_state->record->launched_too_much, out_of_stack};
  write_stack(*handler_state->record, handler_state->modules);
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  {
    const device::CallerOfBadJump caller(*info, context);
    write_record(signal, device::is_own_stack_overflow(*info));
  }
  const struct sigaction& previous = handler_state->previous[signal];
  if ((previous.sa_flags & SA_SIGINFO) != 0) previous.sa_sigaction(signal, info, context);
  // Dying of the signal would write a core file for every failing case.
  _exit(128 + signal);
}

void on_exit_call(int status, void* /*argument*/) {
  write_record(0);
  std::fflush(stdout);
  _exit(status);
}

}  // namespace

void record_crashes_in(CrashRecord& record, bool with_stack) {
  handler_state = new HandlerState{&record, getpid(), with_stack ? loaded_modules() : std::vector<Module>()};
  // The first call loads the unwinder, which a handler must not do.
  void* address = nullptr;
  backtrace(&address, 1);
  const stack_t stack = {.ss_sp = handler_state->stack.data(), .ss_size = handler_state->stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : kFatalSignals) sigaction(signal, &action, &handler_state->previous[signal]);
  device::adopt_signal_handlers();
  record_exit_calls();
}

void record_own_crashes() { handler_state->process = getpid(); }

void record_exit_calls() { on_exit(on_exit_call, nullptr); }

std::vector<SourceFrame> stack_of(const CrashRecord& record) {
  const std::vector<Module> modules = loaded_modules();
  std::vector<uintptr_t> addresses;
  for (size_t i = 0; i < std::min<size_t>(record.frame_count, record.frames.size()); ++i) {
    const CrashRecord::Frame& frame = record.frames[i];
    if (frame.module < modules.size()) addresses.push_back(modules[frame.module].bias + frame.offset);
  }
  // One frame says all about a runaway recursion.
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  Finding finding = {.sites = {{.host_addresses = addresses}}};
  device::resolve_host_frames(finding);
  return finding.sites[0].stack;
}

}  // namespace warpfuzz
