#include "harness/workers/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "support/errors.hpp"

namespace warpfuzz {
namespace {

void require(bool succeeded, int error) {
  if (!succeeded) throw Refusal(fmt::format("cannot start a worker: {}", std::strerror(error)));
}

void require(bool succeeded) { require(succeeded, errno); }

/// Ctrl-C and a hang-up go to the whole process group, and are the supervisor's to act on.
sigset_t supervisors_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  return signals;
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

WorkerProcess::WorkerProcess(ChildCommand command) {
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
  shared_.reset(new (memory) SharedState);

  const Descriptor no_input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  command.descriptors = {{STDIN_FILENO, no_input.get()},
                         {STDOUT_FILENO, their_output.get()},
                         {STDERR_FILENO, their_output.get()},
                         {kChannelDescriptor, their_socket.get()},
                         {kSharedStateDescriptor, file.get()}};
  command.blocked_signals = supervisors_signals();
  child_.emplace(std::move(command));
}

void WorkerProcess::Unmap::operator()(SharedState* state) const { munmap(state, sizeof(SharedState)); }

}  // namespace warpfuzz
