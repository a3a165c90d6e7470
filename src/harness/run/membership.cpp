#include "harness/run/membership.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include <pthread.h>
#include "cuda/loader/detour.hpp"
#include "cuda/loader/rendezvous.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace warpfuzz::run {
namespace {

/// With no answer the fault ends its kernel, which the run then takes for work that was cut short.
constexpr double kSecondsToAnswer = 60;

Membership* membership = nullptr;

/// The program may have changed its environment before it loaded CUDA, so the first one is asked first.
std::string folder_of_run() {
  const std::string entry = '\0' + std::string(kFolderVariable) + '=';
  const std::string first = '\0' + read_if_present("/proc/self/environ");
  if (const size_t at = first.find(entry); at != std::string::npos) return first.c_str() + at + entry.size();
  const char* folder = std::getenv(kFolderVariable);
  return folder == nullptr ? "" : folder;
}

/// Python's worker processes, among others, end without their exit handlers.
[[noreturn]] void leave_and_exit(int status) {
  membership->leave();
  while (true) syscall(SYS_exit_group, status);
}

}  // namespace

Membership* Membership::join() {
  const std::string folder = folder_of_run();
  if (folder.empty() || std::getenv(kPropertyFileVariable) != nullptr ||
      std::getenv(kWorkerVariable) != nullptr)
    return nullptr;
  try {
    membership = new Membership(folder);
  } catch (const Refusal& refusal) {
    const std::string message = fmt::format("{} was stopped, since it cannot reach the run: {}",
                                            program_invocation_short_name, refusal.what());
    raise_alarm(folder.c_str(), message.c_str());
    fmt::print(stderr, "warpfuzz: {}\n", message);
    std::_Exit(2);
  }
  // A forked child takes a place of its own. Asking for the process id at each launch would cost more.
  pthread_atfork(nullptr, nullptr, [] { membership->member_ = nullptr; });
  detour(c_library_function("_exit"), leave_and_exit);
  return membership;
}

Member& Membership::member() {
  if (member_ != nullptr) return *member_;
  auto* const free =
      std::ranges::find_if(shared_.members, [](Member& place) { return !place.is_taken.exchange(true); });
  if (free == shared_.members.end())
    throw Refusal(fmt::format("over {} processes use CUDA at once, or were killed", shared_.members.size()));
  free->process = process_ = getpid();
  free->is_in_kernel = false;
  free->name = {};
  std::string_view(program_invocation_short_name).copy(free->name.data(), free->name.size() - 1);
  return *(member_ = free);
}

void Membership::leave() {
  if (member_ != nullptr && !member_->is_in_kernel) leave_at_once();
}

void Membership::leave_at_once() {
  if (member_ != nullptr && is_watched()) std::exchange(member_, nullptr)->is_taken = false;
}

bool Membership::send(EventKind kind, Finding finding, size_t member) const {
  ++shared_.sent_events;
  return send_event(folder_, {kind, std::move(finding), member});
}

bool Membership::accepts(const Finding& fault) {
  if (!shared_.settings.may_accept) return false;
  Member& own = member();
  own.answer = Member::Answer::None;
  if (!send(EventKind::Question, fault, static_cast<size_t>(&own - shared_.members.data()))) return false;
  for (const Stopwatch waited; own.answer == Member::Answer::None && waited.seconds() < kSecondsToAnswer;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return own.answer == Member::Answer::Yes;
}

}  // namespace warpfuzz::run
