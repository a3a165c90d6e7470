#include "harness/execution/worker_main.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "device/control.hpp"
#include "harness/execution/executor.hpp"
#include "harness/execution/fuzz_loop.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/device_variants.hpp"
#include "reports/output/json.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

SharedState& attach(const std::string& parent) {
  if (std::to_string(getppid()) != parent) throw Refusal("only warpfuzz itself can start a worker");
  prctl(PR_SET_NAME, "warpfuzz-worker");
  void* memory =
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, kSharedStateDescriptor, 0);
  if (memory == MAP_FAILED) throw Refusal("the worker cannot map its shared memory");
  close(kSharedStateDescriptor);
  fcntl(kChannelDescriptor, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return *static_cast<SharedState*>(memory);
}

void hand_over(Coverage& coverage, SeenCoverage& seen) {
  mark_equal_comparisons(coverage);
  seen.fill(0);
  add_coverage(coverage, seen);
  coverage = {};
}

void serve(const Property& target, const DeviceModel& device, SharedState& shared, const WorkerHost& host) {
  Channel channel(kChannelDescriptor);
  std::optional<Message> message = channel.receive();
  const bool fuzzes = message && message->type != MessageType::RunCase;
  const std::unique_ptr<Coverage> coverage =
      fuzzes || shared.settings.measure_coverage ? std::make_unique<Coverage>() : nullptr;
  const auto send = [&](MessageType type, std::string_view payload) {
    // A given case's counts go with its `CaseDone`, which a fuzzer seldom sends.
    if (!fuzzes && type == MessageType::Draws) {
      channel.send_later(type, payload);
    } else {
      channel.send(type, payload);
    }
  };
  const auto accepts = [&](const Finding& fault) {
    channel.send(MessageType::Question, finding_to_json(fault));
    const std::optional<Message> answer = channel.receive();
    return answer && !answer->payload.empty();
  };
  Executor executor(target, device, shared, send, accepts, coverage.get());
  const auto run_cases = [&] {
    if (fuzzes) run_fuzz_loop(executor, *coverage, shared, channel, std::move(message->payload));
    for (; message; message = channel.receive()) {
      shared.report = executor.run(decode_script(message->payload), shared.request);
      if (coverage) hand_over(*coverage, shared.seen);
      channel.send(MessageType::CaseDone);
    }
  };
  host ? host(shared, executor, run_cases) : run_cases();
}

}  // namespace

void serve_if_worker(const std::vector<std::string>& arguments, const WorkerHost& host) {
  if (arguments.size() != 5 || arguments[1] != kWorkerArgument) return;
  SharedState& shared = attach(arguments[4]);
  record_crashes_in(shared.crash, !shared.is_interpreter);
  serve(target_named(arguments[2]), model_or_variant_named(arguments[3]), shared, host);
  _exit(0);
}

}  // namespace warpfuzz
