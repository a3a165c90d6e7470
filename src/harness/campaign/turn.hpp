#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "harness/campaign/earlier_findings.hpp"
#include "harness/campaign/known_hangs.hpp"
#include "harness/campaign/seed_pool.hpp"
#include "harness/campaign/slow_cases.hpp"
#include "harness/campaign/time_shares.hpp"

namespace warpfuzz {

/// A `TargetSearch` is the fuzzing of one target on one device model, and holds what outlasts a turn. Several
/// jobs may take turns on it at once.
struct TargetSearch {
  TargetSearch(Session& session, const Property& property, const std::string& model,
               const PoolSettings& settings, EarlierFindings& findings)
      : target(property), device(model), pool(session, property, model, settings), earlier(findings) {}

  const Property& target;
  std::string device;
  SeedPool pool;
  EarlierFindings& earlier;
  KnownHangs hangs;
  std::atomic<bool> tried_simplest = false;
};

/// `TurnContext` holds what the turns of one campaign share.
struct TurnContext {
  Session& session;
  SlowCases& slow_cases;
  std::function<bool()> must_stop;     ///< A turn then ends after its case.
  std::function<void()> require_time;  ///< It throws `OutOfTime` once not even that can be waited for.
};

/// Fuzzes for the seconds granted, and triages each new finding. Throws a `Refusal`, `Interrupted` or
/// `OutOfTime`.
TurnResult take_turn(const TurnContext& context, TargetSearch& search, const TimeSlice& slice);

}  // namespace warpfuzz
