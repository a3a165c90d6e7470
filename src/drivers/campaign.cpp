#include "drivers/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <thread>

#include "drivers/interrupt.hpp"
#include "drivers/lane.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

/// Turns start short, so that every target is soon tried, and double with each round, since each has to start
/// a worker and run the corpus again.
constexpr double kFirstTurnSeconds = 3;
constexpr double kLongestTurnSeconds = 300;
constexpr double kShortestTurnSeconds = 0.2;

class Campaign {
 public:
  Campaign(Session& session, const Targets& targets, const CampaignSettings& settings)
      : session_(session), settings_(settings) {
    for (const Property* target : targets) {
      session.add_tally(target->name, {});
      for (const std::string& device : devices_of(*target, session.settings().device)) {
        lanes_.emplace_back(session, *target, device, settings.resume);
      }
    }
  }

  void run_job() {
    Turn turn = {.must_stop = [this] { return must_stop(); }, .on_tick = [this] { show_progress(); }};
    while (Lane* lane = next_turn(turn)) {
      const Clock::time_point start = Clock::now();
      try {
        lane->take_turn(turn);
      } catch (const Interrupted&) {
        stopped_ = true;
      } catch (const std::exception& error) {
        drop(lane->target(), error.what());
      }
      session_.add_tally(lane->target().name, {.seconds = seconds_since(start)});
    }
  }

  size_t corpus_size(const Property& target) {
    size_t size = 0;
    for (Lane& lane : lanes_) size += &lane.target() == &target ? lane.corpus_size() : 0;
    return size;
  }

 private:
  bool must_stop() { return stopped_ || (settings_.stop_at_first && session_.finding_count() > 0); }

  void drop(const Property& target, const std::string& reason) {
    session_.add_error(target.name, reason);
    const std::lock_guard lock(mutex_);
    dropped_.insert(&target);
  }

  /// Every lane gets a first turn, even if shrinking has used up the time. Null when the campaign is over.
  Lane* next_turn(Turn& turn) {
    const std::lock_guard lock(mutex_);
    for (size_t passed_over = 0; passed_over < lanes_.size(); ++passed_over) {
      const size_t round = turns_ / lanes_.size();
      const size_t position = turns_++ % lanes_.size();
      const double left = settings_.seconds - seconds_since(start_);
      if (must_stop() || (round > 0 && left <= 0)) break;
      if (dropped_.contains(&lanes_[position].target())) continue;
      turn.number = round;
      turn.seconds = turn_seconds(round, lanes_.size() - position, left);
      return &lanes_[position];
    }
    return nullptr;
  }

  double turn_seconds(size_t round, size_t lanes_left, double seconds_left) const {
    const bool has_to_share = lanes_.size() > 1 || settings_.jobs > 1;
    const int doublings =
        has_to_share ? static_cast<int>(std::min<size_t>(
                           round * lanes_.size() / std::max<size_t>(lanes_.size(), settings_.jobs), 16))
                     : 16;
    const double wanted = std::min(std::ldexp(kFirstTurnSeconds, doublings), kLongestTurnSeconds);
    const size_t turns_in_a_row = (lanes_left + settings_.jobs - 1) / settings_.jobs;
    return std::max(std::min(wanted, seconds_left / static_cast<double>(turns_in_a_row)),
                    kShortestTurnSeconds);
  }

  void show_progress() {
    session_.console().show_progress([this] {
      const double seconds = seconds_since(start_);
      const uint64_t cases = session_.total().cases;
      return fmt::format(
          "{} of {}: {} ({}/s), {}{}", duration_text(seconds), duration_text(settings_.seconds),
          counted(cases, "case"), with_commas(static_cast<uint64_t>(static_cast<double>(cases) / seconds)),
          counted(session_.finding_count(), "finding"), session_.is_shrinking() ? ", shrinking" : "");
    });
  }

  Session& session_;
  CampaignSettings settings_;
  Clock::time_point start_ = Clock::now();
  std::deque<Lane> lanes_;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  size_t turns_ = 0;
  std::set<const Property*> dropped_;
};

}  // namespace

void run_campaign(Session& session, const Targets& targets, const CampaignSettings& settings) {
  Campaign campaign(session, targets, settings);
  {
    std::vector<std::jthread> jobs(settings.jobs);
    for (std::jthread& job : jobs) job = std::jthread([&] { campaign.run_job(); });
  }
  for (const Property* target : targets) {
    if (!was_interrupted()) session.require_tested(target->name);
    session.print_result(target->name,
                         fmt::format(", corpus of {}", with_commas(campaign.corpus_size(*target))));
  }
}

}  // namespace warpfuzz
