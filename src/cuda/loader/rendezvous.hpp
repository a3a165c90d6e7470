#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

/// This file says how a process under `warpfuzz run` finds the run. The auditor includes it, so it uses the C
/// library alone.
namespace warpfuzz::run {

/// It names the run's folder. Scripts and test runners close the descriptors that they inherit.
inline constexpr const char* kFolderVariable = "WARPFUZZ_RUN_FOLDER";
/// It names the file whose properties a Python process serves. Such a process has a supervisor of its own,
/// and so joins no run.
inline constexpr const char* kPropertyFileVariable = "WARPFUZZ_PROPERTY_FILE";
/// It holds a worker's arguments, for a program that is fuzzed. That has a supervisor of its own too.
inline constexpr const char* kWorkerVariable = "WARPFUZZ_WORKER";
inline constexpr const char* kForkServerLibrary = "libwarpfuzz-fork-server.so";
/// The programs that a fuzzed one starts cannot be checked. They find its id here, and tell it by this signal
/// if they use CUDA.
inline constexpr const char* kForkServerVariable = "WARPFUZZ_FORK_SERVER";
inline constexpr int kStraySignal = SIGURG;
inline constexpr const char* kStateFile = "/state";
inline constexpr size_t kMaxAlarmBytes = 1024;

/// It lies in the abstract namespace, so that neither the file system nor a change of user can cut it off.
inline sockaddr_un alarm_address(const char* folder) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  const char* name = std::strrchr(folder, '/');
  if (name != nullptr) std::memcpy(address.sun_path + 1, name, strnlen(name, sizeof address.sun_path - 1));
  return address;
}

/// Tells the run that some work cannot be followed, for a process that cannot use its folder. Outside
/// a run, a worker's supervisor reads its standard error.
inline void raise_alarm(const char* folder, const char* message) {
  if (folder[0] == '\0') dprintf(STDERR_FILENO, "warpfuzz: %s\n", message);
  const sockaddr_un address = alarm_address(folder);
  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  sendto(sender, message, std::strlen(message), MSG_DONTWAIT, reinterpret_cast<const sockaddr*>(&address),
         sizeof address);
  close(sender);
}

}  // namespace warpfuzz::run
