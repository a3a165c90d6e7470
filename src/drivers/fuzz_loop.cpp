#include "drivers/fuzz_loop.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <unordered_map>
#include <utility>

#include "cases/held_literal.hpp"
#include "cases/literal_seeds.hpp"
#include "cases/mutator.hpp"
#include "drivers/console.hpp"

extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t* data, size_t size));
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end);
void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right);
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right);
}

namespace warpfuzz {
namespace {

constexpr size_t kMaxRememberedBytes = size_t{24} << 20;
constexpr uint64_t kCostOfAnEmptyCase = 1000;  ///< In warp instructions.

void mutate_with_libfuzzer(std::string& bytes, size_t max_size) {
  if (max_size == 0) return;
  const size_t size = std::clamp<size_t>(bytes.size(), 1, max_size);
  bytes.resize(max_size);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, max_size));
}

void feed_comparisons(Coverage& coverage) {
  mark_equal_comparisons(coverage);
  for (const Comparison& comparison : coverage.comparisons) {
    if (comparison.left == comparison.right) continue;
    if (comparison.bytes == 8) {
      __sanitizer_cov_trace_cmp8(comparison.left, comparison.right);
    } else {
      __sanitizer_cov_trace_cmp4(static_cast<uint32_t>(comparison.left),
                                 static_cast<uint32_t>(comparison.right));
    }
  }
}

class FuzzLoop {
 public:
  FuzzLoop(Executor& executor, Coverage& coverage, SharedState& shared, Channel& channel, std::string seed)
      : executor_(executor),
        coverage_(coverage),
        shared_(shared),
        channel_(channel),
        seed_(std::move(seed)) {}

  void run_input(std::string_view input) {
    if (input.size() >= sizeof(Script::seed)) return execute(input);
    // libFuzzer starts with inputs of its own, and gives up if they cover nothing. By now it has registered
    // its exit handler, which would write an artefact.
    coverage_.edges[0] = 1;
    leave_note_on_exit();
  }

  /// `donor` may be empty.
  std::string next_input(std::string_view parent, std::string_view donor, uint64_t seed) {
    while (true) {
      std::string mutation = seed_.empty() ? mutate(parent, donor, seed) : "";
      // Recalling a parent may have brought a seed.
      if (seed_.empty()) return mutation;
      std::string given = std::exchange(seed_, {});
      const Choices choices = decode_script(given).choices;
      Rng rng(seed);
      literal_seeds_.add(choices, rng);
      if (!holds_large_literals(choices)) return given;
      // It may be longer than libFuzzer's inputs can be, and only its parts are bred from.
      coverage_.edges.fill(0);
      execute(given);
    }
  }

 private:
  /// What an input did when it ran. The input itself says too little: it may be no more than a seed.
  struct Memory {
    std::string choices;
    std::vector<Comparison> comparisons;
    double cost = 0;
  };

  std::string mutate(std::string_view parent, std::string_view donor, uint64_t seed) {
    Rng rng(seed);
    Mutator mutator(rng.next(), mutate_with_libfuzzer);
    if (const Choices* given = literal_seeds_.pick(rng)) return encode_script(mutator.mutate(*given, {}));
    // libFuzzer asks for a crossover every other time, which is more than pays.
    const Choices donated =
        !donor.empty() && rng.chance(0.3) ? decode_choices(recall(donor).choices) : Choices{};
    const Memory& memory = recall(parent);
    const Choices choices = is_worth_its_time(memory, rng) ? decode_choices(memory.choices) : Choices{};
    return encode_script(donated.empty() ? mutator.mutate(choices, memory.comparisons)
                                         : mutator.cross(choices, donated));
  }

  /// Higher hit counts are new coverage, so the corpus fills with large cases. One that costs n times the
  /// usual is bred from 1/n as often. Cost is in instructions and not time, so that runs repeat.
  bool is_worth_its_time(const Memory& parent, Rng& rng) const {
    return rng.unit() * parent.cost * fresh_cases_ <= 2 * fresh_cost_;
  }

  void execute(std::string_view input) {
    coverage_.comparisons.clear();
    const Script script = decode_script(input);
    const Clock::time_point start = Clock::now();
    CaseReport report = executor_.run(script, shared_.request);
    last_hash_ = std::hash<std::string_view>{}(input);
    last_.choices = shared_.trace.choices.view();
    last_.comparisons = coverage_.comparisons;
    last_.cost = static_cast<double>(kCostOfAnEmptyCase + report.warp_instructions);
    if (script.choices.empty()) {
      fresh_cost_ += last_.cost;
      ++fresh_cases_;
    }
    if (report.status == CaseStatus::Ran && !executor_.device_failed()) {
      shared_.dearest.raise_to({seconds_since(start), report.warp_instructions});
      feed_comparisons(coverage_);
      report.new_coverage = add_coverage(coverage_, shared_.seen);
    } else {
      // Descendants of a case that was cut short would mostly be cut short too.
      coverage_.edges.fill(0);
    }
    finish_case(report);
  }

  void finish_case(const CaseReport& report) {
    const bool is_due = --shared_.fuzz.cases_to_report == 0 || shared_.report_next_case;
    if (!executor_.had_findings() && !report.new_coverage && !report.retiring && !is_due) {
      ++shared_.quiet_cases[static_cast<size_t>(report.status)];
      shared_.quiet_launches += report.launches;
      return;
    }
    shared_.report = report;
    channel_.send(MessageType::CaseDone);
    std::optional<Message> message = channel_.receive();
    if (!message) _exit(0);
    seed_ = std::move(message->payload);
  }

  /// A parent is the input that ran last, or a member of libFuzzer's corpus, which runs again on first use.
  const Memory& recall(std::string_view input) {
    static const Memory kNothing;
    const size_t hash = std::hash<std::string_view>{}(input);
    if (input.size() < sizeof(Script::seed) || !seed_.empty()) return kNothing;
    if (hash == last_hash_) return last_;
    if (const auto found = remembered_.find(hash); found != remembered_.end()) return found->second;
    if (remembered_bytes_ > kMaxRememberedBytes) {
      remembered_.clear();
      remembered_bytes_ = 0;
    }
    coverage_.edges.fill(0);
    execute(input);
    remembered_bytes_ += last_.choices.size() + last_.comparisons.size() * sizeof(Comparison);
    return remembered_[hash] = last_;
  }

  Executor& executor_;
  Coverage& coverage_;
  SharedState& shared_;
  Channel& channel_;
  std::string seed_;  ///< The supervisor's choice of the next case, if it has made one.
  LiteralSeeds literal_seeds_;
  double fresh_cases_ = 0;
  double fresh_cost_ = 0;
  size_t last_hash_ = 0;
  Memory last_;
  std::unordered_map<size_t, Memory> remembered_;
  size_t remembered_bytes_ = 0;
};

/// libFuzzer's callbacks take no context.
FuzzLoop* active_loop = nullptr;

std::string_view view_of(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t deliver(const std::string& input, uint8_t* out, size_t max_size) {
  return input.copy(reinterpret_cast<char*>(out), max_size);
}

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
  __sanitizer_cov_8bit_counters_init(coverage.edges.data(), coverage.edges.data() + coverage.edges.size());
  std::vector<std::string> arguments = libfuzzer_arguments(shared.fuzz.seed);
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  int count = static_cast<int>(arguments.size());
  char** values = pointers.data();
  LLVMFuzzerRunDriver(&count, &values, [](const uint8_t* data, size_t size) {
    active_loop->run_input(view_of(data, size));
    return 0;
  });
  executor.refuse("libFuzzer stopped of its own accord");
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  return deliver(active_loop->next_input(view_of(data, size), {}, seed), data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* parent, size_t parent_size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size, unsigned seed) {
  return deliver(active_loop->next_input(view_of(parent, parent_size), view_of(donor, donor_size), seed), out,
                 max_size);
}

}  // namespace warpfuzz
