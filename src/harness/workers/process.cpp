#include "harness/workers/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "harness/workers/sanitizers.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

void require(bool succeeded, int error) {
  if (!succeeded) throw Refusal(fmt::format("cannot start a worker: {}", std::strerror(error)));
}

void require(bool succeeded) { require(succeeded, errno); }

/// Returns zero or an `errno`.
int spawn_self(pid_t& id, std::vector<std::string>& arguments, int socket, int output, int memory) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, kChannelDescriptor);
  posix_spawn_file_actions_adddup2(&actions, memory, kSharedStateDescriptor);
  // Ctrl-C and a hang-up go to the whole process group, and are the supervisor's to act on.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> environment = environment_for_worker();
  const int error = posix_spawn(&id, "/proc/self/exe", &actions, &attributes, pointers_to(arguments).data(),
                                pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

/// It moves above the numbers that a worker's descriptors get, so that setting those up overwrites none.
Descriptor::Descriptor(int descriptor) {
  require(descriptor >= 0);
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, kSharedStateDescriptor + 1);
  const int error = errno;
  close(descriptor);
  require(descriptor_ >= 0, error);
}

Descriptor::~Descriptor() { close(descriptor_); }

WorkerProcess::WorkerProcess(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  socket_.emplace(ends[0]);
  const Descriptor their_socket(ends[1]);
  require(pipe2(ends.data(), O_CLOEXEC) == 0);
  output_.emplace(ends[0]);
  const Descriptor their_output(ends[1]);
  fcntl(output(), F_SETFL, O_NONBLOCK);

  const Descriptor file(memfd_create("warpfuzz", MFD_CLOEXEC));
  require(ftruncate(file.get(), sizeof(SharedState)) == 0);
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  require(memory != MAP_FAILED);
  // Without parentheses the large arrays stay as the kernel zeroed them, and cost no pages.
  shared_ = new (memory) SharedState;

  const int error = spawn_self(id_, arguments, their_socket.get(), their_output.get(), file.get());
  if (error != 0) munmap(memory, sizeof(SharedState));
  require(error == 0, error);
}

WorkerProcess::~WorkerProcess() {
  end();
  munmap(shared_, sizeof(SharedState));
}

void WorkerProcess::signal(int number) const {
  if (!status_) kill(id_, number);
}

bool WorkerProcess::has_ended() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

int WorkerProcess::end() {
  signal(SIGKILL);
  for (int status = 0; !status_;) {
    if (waitpid(id_, &status, 0) >= 0 || errno != EINTR) status_ = status;
  }
  return *status_;
}

}  // namespace warpfuzz
