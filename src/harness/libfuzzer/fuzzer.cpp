#include "harness/libfuzzer/fuzzer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include <charconv>
#include "cases/unchecked.hpp"
#include "device/control.hpp"
#include "harness/libfuzzer/endings.hpp"
#include "harness/libfuzzer/shortening.hpp"
#include "harness/session/console.hpp"
#include "reports/output/json.hpp"
#include "reports/signature.hpp"
#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz::libfuzzer {
namespace {

/// The cap is well under libFuzzer's default -rss_limit_mb, so that a large case is skipped and is no crash.
constexpr uint64_t kMemoryCap = uint64_t{1} << 30;
/// A case gets the budget of a worker's second try, since a stock binary makes only one.
constexpr uint64_t kBudgetFactor = 10;
/// A stock binary has no set number of cases, so it gives up as a search for this many would.
constexpr uint64_t kCasesOfASearch = 1000;
constexpr uint64_t kCasesThatMustLaunch = 20;

Suppressions chosen_suppressions() {
  const std::string path = environment_variable("WARPFUZZ_SUPPRESSIONS");
  return path.empty() ? Suppressions{} : Suppressions::load(path);
}

int chosen_gpus() {
  const std::string text = environment_variable("WARPFUZZ_GPUS");
  int count = 1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (!text.empty() && (error != std::errc() || *end != '\0' || count < 1 || count > kMaxDevices))
    throw Refusal(fmt::format("WARPFUZZ_GPUS is '{}', but must be a number from 1 to {}", text, kMaxDevices));
  return count;
}

}  // namespace

Fuzzer::Fuzzer(Invocation invocation, Selection selection, const std::string& device)
    : invocation_(std::move(invocation)),
      selection_(std::move(selection)),
      device_(device),
      replays_(invocation_.replays()),
      targets_(replays_ ? all_targets() : selection_.targets_on(device)),
      suppressions_(chosen_suppressions()),
      token_to_keep_(invocation_.shortens() ? invocation_.token_of_file() : "") {
  state_.settings.memory_cap = kMemoryCap;
  state_.settings.gpus = chosen_gpus();
  state_.request = {.describe = replays_, .budget_factor = kBudgetFactor};
  executor_.emplace(
      *targets_.front(), device::device_model_named(device), state_,
      [this](MessageType type, std::string_view payload) { receive(type, payload); },
      [this](const Finding& fault) { return suppressions_.match(fault); }, &coverage_);
  connect_libfuzzer(coverage_, [this](const MutationRequest& request) { return mutate(request); });
  if (!replays_) fmt::print(stderr, "INFO: warpfuzz: {} on {}\n", counted(targets_.size(), "target"), device);
}

void Fuzzer::run(std::string_view bytes) {
  const std::optional<Artefact> artefact =
      std::exchange(declines_next_input_, false) ? std::nullopt : runnable(bytes);
  if (artefact) {
    // libFuzzer has installed its handlers by now.
    if (target_ == nullptr) report_host_crashes([this](const Finding& finding) { print(finding); });
    target_ = &target_named(artefact->target);
    met_another_bug_ = false;
    executor_->set_target(*target_);
    count(breeder_of(target_->name).run(encode_script(artefact->script)));
  }
  // libFuzzer gives up if its first inputs cover nothing.
  coverage_.edges[0] = 1;
}

void Fuzzer::on_timeout_signal() {
  if (!state_.crash.launched_too_much) end_as_refusal("the limit on CPU time has been reached");
  fail({.kind = FindingKind::Hang,
        .message = "host code kept launching kernels",
        .label = "host code",
        .host_side = true});
}

/// A search starts with short inputs of libFuzzer's own. They name no target, so they would make poor
/// artefacts.
std::optional<Artefact> Fuzzer::runnable(std::string_view bytes) const {
  if (replays_) return selection_.decode_as_named(bytes);
  if (bytes.size() < sizeof(Script::seed)) return std::nullopt;
  Artefact artefact = selection_.decode(bytes);
  if (std::ranges::find(targets_, artefact.target, &Property::name) == targets_.end()) return std::nullopt;
  return artefact;
}

void Fuzzer::judge_work() const {
  // A merge and -minimize_crash only sort inputs.
  if (invocation_.merges() || invocation_.shortens()) return;
  std::vector<std::string> reasons;
  for (const auto& [target, tally] : tallies_) {
    fmt::print(stderr, "INFO: warpfuzz: {}: {}\n", target, tally.text());
    // Any bytes may be replayed, and a short search gives a target few cases, so those need launch nothing.
    Tally judged = tally;
    if (replays_ || tally.cases < kCasesThatMustLaunch) judged.launches = 1;
    std::string reason = judged.why_no_pass();
    if (replays_ && (tally.skipped > 0 || tally.completed() == 0))
      reason = "not every case could be replayed";
    if (!reason.empty()) reasons.push_back(fmt::format("{}: {}", target, reason));
  }
  if (!reasons.empty()) end_as_refusal(join(reasons, "\n"));
}

void Fuzzer::count(const CaseReport& report) {
  // Only a suppressed finding lets a case get here.
  const CaseStatus status =
      report.cut_short && report.status == CaseStatus::Ran ? CaseStatus::Skipped : report.status;
  Tally& tally = tallies_[target_->name];
  tally.count(status, report.is_fresh);
  tally.launches += report.launches;
  tally.sampling += report.sampling;
  unchecked_in_a_row_ = status == CaseStatus::Ran ? 0 : unchecked_in_a_row_ + 1;
  if (status == CaseStatus::Ran || invocation_.shortens()) return;
  if (replays_) {
    Console().warn(fmt::format("the case of {} was {}, so nothing was checked", target_->name,
                               status == CaseStatus::Rejected ? "rejected" : "skipped"));
  } else if (const std::string reason = why_give_up(unchecked_in_a_row_, kCasesOfASearch); !reason.empty()) {
    throw Refusal(reason);
  }
}

std::string Fuzzer::mutate(const MutationRequest& request) {
  if (replays_) return shorter_input(request);
  const Artefact child = breed(request);
  const std::string bytes = encode_artefact(child);
  // Under a tiny -max_len, the room goes to the script.
  const bool has_room = bytes.find('\n') + sizeof(Script::seed) < request.max_size;
  return has_room ? bytes : encode_script(child.script);
}

/// libFuzzer insists on an answer. One that is cut would lose its heading, or be another case by chance.
std::string Fuzzer::shorter_input(const MutationRequest& request) {
  Rng rng(request.seed);
  Artefact artefact = selection_.decode_as_named(request.parent);
  artefact.script = shorten(std::move(artefact.script), rng);
  const std::string bytes = encode_artefact(artefact);
  declines_next_input_ = bytes.size() > request.max_size;
  return declines_next_input_ ? std::string(request.parent) : bytes;
}

/// A parent that is not remembered becomes the next input, so that every case runs under libFuzzer's watch.
Artefact Fuzzer::breed(const MutationRequest& request) {
  Rng rng(request.seed);
  const std::optional<Artefact> parent = runnable(request.parent);
  if (!parent) return {any_target(rng).name, device_, {.seed = rng.next() | 1}};
  const std::optional<Artefact> donor = runnable(request.donor);
  const std::string donated = donor && donor->target == parent->target ? encode_script(donor->script) : "";
  Script child = breeder_of(parent->target).mutate(encode_script(parent->script), donated, rng.next());
  if (std::optional<Script> wanted = std::exchange(wanted_, {})) return {parent->target, device_, *wanted};
  return {child.choices.empty() ? any_target(rng).name : parent->target, device_, std::move(child)};
}

const Property& Fuzzer::any_target(Rng& rng) const { return *targets_[rng.below(targets_.size())]; }

Breeder& Fuzzer::breeder_of(const std::string& target) {
  const auto run_next = [this](std::string_view input) { wanted_ = decode_script(input); };
  const size_t memory = 4 * Breeder::kDefaultMemory / targets_.size();
  return breeders_.try_emplace(target, *executor_, coverage_, state_, run_next, memory).first->second;
}

void Fuzzer::receive(MessageType type, std::string_view payload) {
  if (type == MessageType::Refusal) end_as_refusal(std::string(payload));
  if (type != MessageType::Finding) return;
  const Finding finding = finding_from_json(payload);
  if (!suppressions_.match(finding) && !is_another_bug(finding)) fail(finding);
}

/// -minimize_crash gives up at the first input with another token, so such inputs must pass.
bool Fuzzer::is_another_bug(const Finding& finding) {
  if (!token_to_keep_.empty() && printable(signature_of(finding, sources_)) != token_to_keep_)
    met_another_bug_ = true;
  return met_another_bug_;
}

void Fuzzer::print(const Finding& finding) const {
  ReportedFinding reported = {.finding = finding, .target = target_ ? target_->name : "", .device = device_};
  for (const std::string_view line : split_lines(state_.trace.notes.view()))
    reported.input.emplace_back(line);
  print_finding(std::move(reported));
}

void Fuzzer::fail(const Finding& finding) const {
  print(finding);
  end_as_crash(invocation_.crash_status());
}

}  // namespace warpfuzz::libfuzzer
