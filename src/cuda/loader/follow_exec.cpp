// The auditor also follows a program's children. A child that is given an environment of its own would load
// NVIDIA's libraries, and go unchecked. Every way in which the C library starts a program ends in one of
// three functions, and their replacements here put the run's variables back. They may run after vfork, so
// they allocate on the stack alone, and take little of that: GoogleTest starts a death test from a stack of
// one or two pages.

#include <alloca.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <climits>
#include <initializer_list>

#include "cuda/loader/auditor.hpp"
#include "cuda/loader/detour.hpp"
#include "cuda/loader/rendezvous.hpp"

namespace warpfuzz::run {
namespace {

using Words = char* const*;
using Parts = std::initializer_list<const char*>;

constexpr const char* kAuditVariable = "LD_AUDIT";

const char* auditor = nullptr;
const char* folder = nullptr;
/// It is the program's own, so that a failure sets the program's `errno`.
long (*system_call)(long number, ...) = nullptr;

/// Returns null if the entry is another variable's.
const char* value_in(const char* entry, const char* name) {
  const size_t length = std::strlen(name);
  return std::strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : nullptr;
}

const char* value_in(Words environment, const char* name) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (const char* value = value_in(*environment, name)) return value;
  }
  return "";
}

/// Returns the room that `join` needs for these parts.
size_t size_of(Parts parts) {
  size_t size = 1;
  for (const char* part : parts) size += std::strlen(part);
  return size;
}

char* join(void* room, Parts parts) {
  char* end = static_cast<char*>(room);
  for (const char* part : parts) end = stpcpy(end, part);
  return static_cast<char*>(room);
}

/// Another `warpfuzz run` within this one has a folder of its own.
bool names_a_run(const char* value) {
  if (std::strcmp(value, folder) == 0) return true;
  const Parts state = {value, kStateFile};
  return value[0] != '\0' && size_of(state) <= PATH_MAX &&
         access(join(alloca(size_of(state)), state), F_OK) == 0;
}

/// The loader drops auditors for a program that changes its user, and skips one that it cannot read.
void require_followable(int directory, const char* path, int flags) {
  struct stat file = {};
  if (fstatat(directory, path, &file, flags) != 0 || !S_ISREG(file.st_mode)) return;
  const bool changes_user = ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
                            ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid());
  if (!changes_user && access(auditor, R_OK) == 0) return;
  const Parts message = {
      path, " cannot be followed, since it ",
      changes_user ? "is set-user-ID or set-group-ID" : "cannot read warpfuzz's libraries"};
  raise_alarm(folder, join(alloca(size_of(message)), message));
}

template <typename Exec>
int with_run_variables(Words environment, Exec exec) {
  const char* auditors = value_in(environment, kAuditVariable);
  const char* their_folder = value_in(environment, kFolderVariable);
  const bool has_auditor = std::strstr(auditors, std::strrchr(auditor, '/')) != nullptr;
  const bool has_folder = names_a_run(their_folder);
  if (has_auditor && has_folder) return static_cast<int>(exec(environment));

  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  auto** entries = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  char** end = entries;
  for (size_t i = 0; i < count; ++i) {
    if (value_in(environment[i], kAuditVariable) == nullptr &&
        value_in(environment[i], kFolderVariable) == nullptr)
      *end++ = environment[i];
  }
  const Parts audit_entry = {kAuditVariable, "=", has_auditor ? "" : auditor, ":", auditors};
  const Parts folder_entry = {kFolderVariable, "=", has_folder ? their_folder : folder};
  end[0] = join(alloca(size_of(audit_entry)), audit_entry);
  end[1] = join(alloca(size_of(folder_entry)), folder_entry);
  end[2] = nullptr;
  return static_cast<int>(exec(entries));
}

int follow_execve(const char* path, Words arguments, Words environment) {
  require_followable(AT_FDCWD, path, 0);
  return with_run_variables(environment,
                            [&](Words entries) { return system_call(SYS_execve, path, arguments, entries); });
}

int follow_execveat(int directory, const char* path, Words arguments, Words environment, int flags) {
  require_followable(directory, path, flags);
  return with_run_variables(environment, [&](Words entries) {
    return system_call(SYS_execveat, directory, path, arguments, entries, flags);
  });
}

int follow_fexecve(int file, Words arguments, Words environment) {
  return follow_execveat(file, "", arguments, environment, AT_EMPTY_PATH);
}

void follow_children() {
  folder = run_folder();
  Dl_info self;
  if (folder[0] == '\0' || dladdr(folder, &self) == 0) return;
  auditor = self.dli_fname;
  system_call = reinterpret_cast<decltype(system_call)>(c_library_function("syscall"));
  if (system_call == nullptr || !detour(c_library_function("execve"), follow_execve))
    return raise_alarm(folder,
                       "the children of a process cannot be followed, since its C library cannot be patched");
  // Older C libraries lack `execveat`, so these two may fail.
  detour(c_library_function("execveat"), follow_execveat);
  detour(c_library_function("fexecve"), follow_fexecve);
}

}  // namespace
}  // namespace warpfuzz::run

extern "C" void la_preinit(uintptr_t* /*cookie*/) {
  warpfuzz::run::follow_children();
  warpfuzz::run::prepare_python();
}
