#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "harness/export/request.hpp"
#include "harness/workers/gpu_use.hpp"
#include "model/line_coverage.hpp"

/// This file holds what passes between `warpfuzz run` and the processes under it.
namespace warpfuzz::run {

struct Settings {
  static constexpr size_t kMaxKernelGlobs = 64;

  std::array<char, 32> device{};
  CheckSet checks;
  int gpus = 1;
  bool report_same_value_stores = false;
  uint64_t memory_cap = 0;
  CaseSettings launches;
  std::array<char, 4096> kernel_globs{};  ///< Each line is a glob. With none, every kernel is checked.
  bool may_accept = false;  ///< There are suppressions or a baseline, so a fault is worth a question.
  std::optional<GpuUse> gpu;
  /// These are the options that a `check` within the run should have too, as a shell would take them.
  std::array<char, size_t{4} * PATH_MAX> common_options{};
  ExportRequest export_request;
};

/// `Member` is a process that has called CUDA. It gives up its place when it ends in good order, so a place
/// that is still taken afterwards is that of a process that was killed.
struct Member {
  enum class Answer : uint8_t { None, No, Yes };

  std::atomic<bool> is_taken = false;
  std::atomic<bool> is_in_kernel = false;
  std::atomic<Answer> answer = Answer::None;
  pid_t process = 0;
  std::array<char, 32> name{};
  std::array<char, 128> kernel{};  ///< This is the last kernel that the process launched.
  std::atomic<uint64_t> finished_blocks = 0;
  std::atomic<uint64_t> blocks = 0;  ///< It is zero until the launch has run for about a second.
};

/// Every process maps it, so the counts outlast a process that is killed, and need no file or descriptor.
struct SharedState {
  Settings settings;
  std::atomic<uint64_t> cuda_processes = 0;
  std::atomic<uint64_t> launches = 0;
  std::atomic<uint64_t> unchecked_launches = 0;
  std::atomic<uint64_t> repeated_launches = 0;
  SharedSampling sampling;
  std::atomic<uint64_t> library_calls = 0;
  std::atomic<uint64_t> operator_calls = 0;  ///< A framework's operators, which the host has computed.
  std::atomic<bool> judges_tests = false;    ///< A test runner tells which test has failed, and why.
  std::atomic<bool> has_kernels = false;     ///< A process that called a library has kernels of its own.
  std::atomic<uint64_t> matched_globs = 0;   ///< This holds a bit for each of `kernel_globs`.
  std::atomic<uint64_t> sent_events = 0;     ///< It counts those that could not be written too.
  std::atomic<bool> device_failed = false;   ///< In some process, a finding explains what the host did next.
  std::atomic<bool> cut_short = false;       ///< A fault ended a kernel or a process.
  std::array<Member, 1024> members;
};

enum class EventKind : char {
  Finding = 'F',
  TestFinding = 'G',  ///< A test runner prints this finding.
  /// A `check` within the run has reported and recorded it. Its JSON travels as the message of a finding.
  PropertyFinding = 'P',
  Refusal = 'R',  ///< It travels as the message of a finding.
  /// A member asks whether the user has accepted this fault, and waits for the answer.
  Question = 'Q',
  Tolerated = 'T',
  Code = 'C',       ///< A `CodeChoice` travels as the label and the message of a finding.
  DeathTest = 'D',  ///< This is a crash that GoogleTest has asked for.
};

struct Event {
  EventKind kind;
  Finding finding;
  size_t member = 0;  ///< It is set for a question.
};

/// An `Exchange` is the run's side of the channel: a private temporary folder, which goes with this object.
class Exchange {
 public:
  explicit Exchange(const Settings& settings);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { release(); }

  const std::string& folder() const { return folder_; }
  SharedState& state() const { return *state_; }
  /// Returns the events that have come since the last call. An alarm comes as a refusal.
  std::vector<Event> take_events();
  /// Returns all the lines that have been sent.
  LineCoverage lines() const;
  /// Says whether a process that has joined is still alive.
  bool has_members() const;
  /// Says whether the folder is still there, and every event that was sent has been taken.
  bool is_intact() const;

 private:
  void open_channels(const Settings& settings);
  void release();

  std::string folder_;
  int state_file_ = -1;
  int alarms_ = -1;
  SharedState* state_ = nullptr;
  uint64_t bytes_read_ = 0;
  uint64_t events_read_ = 0;
};

/// Maps the shared state into a process under test, which is a member until it ends. Throws a `Refusal` if
/// the exchange is gone.
SharedState& join_exchange(const std::string& folder);
/// Returns NVIDIA's driver under a name that the auditor lets through.
std::string real_driver_in(const std::string& folder);
/// Sends an event in one write, so that the events of several processes do not mix. Returns false if that
/// failed.
bool send_event(const std::string& folder, const Event& event);
bool send_lines(const std::string& folder, const LineCoverage& lines);

}  // namespace warpfuzz::run
