#include "harness/execution/fuzz_loop.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cases/literals/held_literal.hpp"
#include "harness/execution/breeder.hpp"
#include "harness/execution/libfuzzer_api.hpp"
#include "harness/execution/libfuzzer_hooks.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

class FuzzLoop {
 public:
  FuzzLoop(Executor& executor, Coverage& coverage, SharedState& shared, Channel& channel, std::string seed)
      : executor_(executor),
        coverage_(coverage),
        shared_(shared),
        channel_(channel),
        seed_(std::move(seed)),
        breeder_(executor, coverage, shared, [this](std::string_view input) {
          if (seed_.empty()) run_again(input);
        }) {}

  void run_input(std::string_view input) {
    if (input.size() >= sizeof(Script::seed)) return execute(input);
    // libFuzzer starts with inputs of its own, and gives up if they cover nothing. By now it has registered
    // its handlers for an exit and for a sanitizer's report, which would write an artefact.
    coverage_.edges[0] = 1;
    if (!shared_.is_fork_server) record_exit_calls();
    if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(nullptr);
  }

  /// `donor` may be empty.
  std::string next_input(std::string_view parent, std::string_view donor, uint64_t seed) {
    while (true) {
      std::string mutation = seed_.empty() ? encode_script(breeder_.mutate(parent, donor, seed)) : "";
      // Recalling a parent may have brought a seed.
      if (seed_.empty()) return mutation;
      std::string given = std::exchange(seed_, {});
      const Choices choices = decode_script(given).choices;
      Rng rng(seed);
      breeder_.literal_seeds().add(choices, rng);
      if (!holds_large_literals(choices)) return given;
      // It may be longer than libFuzzer's inputs can be, and only its parts are bred from.
      run_again(given);
    }
  }

 private:
  void run_again(std::string_view input) {
    coverage_.edges.fill(0);
    execute(input);
  }

  void execute(std::string_view input) {
    const Stopwatch stopwatch;
    const CaseReport report = breeder_.run(input);
    if (breeder_.was_complete()) shared_.peak_costs.raise_to({stopwatch.seconds(), report.warp_instructions});
    finish_case(report);
  }

  void finish_case(const CaseReport& report) {
    const bool is_due = --shared_.fuzz.cases_to_report == 0 || shared_.report_next_case;
    if (!executor_.had_findings() && !report.new_coverage && !report.retiring && !is_due) {
      ++shared_.quiet_cases[report.is_fresh ? 1 : 0][static_cast<size_t>(report.status)];
      shared_.quiet_launches += report.launches;
      shared_.quiet_sampling.add(report.sampling);
      return;
    }
    shared_.report = report;
    channel_.send(MessageType::CaseDone);
    std::optional<Message> message = channel_.receive();
    if (!message) _exit(0);
    seed_ = std::move(message->payload);
  }

  Executor& executor_;
  Coverage& coverage_;
  SharedState& shared_;
  Channel& channel_;
  std::string seed_;  ///< This is the supervisor's choice of the next case, if it has made one.
  Breeder breeder_;
};

/// libFuzzer's callbacks take no context.
FuzzLoop* active_loop = nullptr;

/// The supervisor keeps time, watches memory and handles deaths, and keeps the corpus as case files.
std::vector<std::string> libfuzzer_arguments(uint32_t seed) {
  std::vector<std::string> arguments = {"warpfuzz", fmt::format("-seed={}", seed),
                                        fmt::format("-max_len={}", Trace::kMaxChoiceBytes)};
  for (const char* off :
       {"verbosity", "timeout", "rss_limit_mb", "detect_leaks", "len_control", "reduce_inputs", "reload",
        "print_funcs", "handle_segv", "handle_bus", "handle_abrt", "handle_ill", "handle_fpe", "handle_int",
        "handle_term", "handle_xfsz", "handle_usr1", "handle_usr2"}) {
    arguments.push_back(fmt::format("-{}=0", off));
  }
  arguments.push_back(fmt::format("-report_slow_units={}", INT32_MAX));
  return arguments;
}

}  // namespace

void run_fuzz_loop(Executor& executor, Coverage& coverage, SharedState& shared, Channel& channel,
                   std::string seed) {
  FuzzLoop loop(executor, coverage, shared, channel, std::move(seed));
  active_loop = &loop;
  connect_libfuzzer(coverage, [&](const MutationRequest& request) {
    return loop.next_input(request.parent, request.donor, request.seed);
  });
  std::vector<std::string> arguments = libfuzzer_arguments(shared.fuzz.seed);
  std::vector<char*> pointers = pointers_to(arguments);
  int count = static_cast<int>(arguments.size());
  char** values = pointers.data();
  LLVMFuzzerRunDriver(&count, &values, [](const uint8_t* data, size_t size) {
    active_loop->run_input(view_of(data, size));
    return 0;
  });
  executor.refuse("libFuzzer stopped of its own accord");
}

}  // namespace warpfuzz
