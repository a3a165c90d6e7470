#include "backend/emulator/checks/race_finding.hpp"

#include <fmt/core.h>

#include <tuple>

#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/checks/barrier_gap.hpp"
#include "backend/emulator/checks/hoisted_loads.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/memory/sub_allocations.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

const MemorySite& memory_site_of(const Launch& launch, Stamp stamp) {
  return launch.kernel.memory_sites[launch.records.races.format().site_of(stamp)];
}

/// Names the tolerance that covers a race, if one does. Cooperative groups order their own scratch with
/// shuffles, and some kernels of CUB and Thrust race on a dummy slot. No user can change either.
std::string_view tolerance_for(const Kernel& kernel, uint64_t address, const Place& both, Conflict conflict,
                               const Instruction& earlier, const Instruction& later) {
  const bool is_tritons_shared = kernel.is_tritons && window_of(address) == kSharedWindow;
  // Triton puts its fence after the barrier, and has put none after a cp.async.
  if (is_tritons_shared && (conflict == Conflict::MisplacedFence ||
                            (conflict == Conflict::MissingFence && earlier.memory.agent == Agent::Copy)))
    return "triton-proxy-fence";
  // Every thread that holds a copy of a partial result stores it, and the copies may be rounded differently.
  if (is_tritons_shared && &earlier == &later) return "triton-reduction";
  if (conflict == Conflict::EqualStores) return "equal-stores";
  if (conflict == Conflict::Lockstep) return "triton-warp-order";
  if (conflict == Conflict::Guess) return "compare-and-swap-guess";
  if (conflict == Conflict::Acknowledged) return "unfenced-acknowledgement";
  if (window_of(address) != kSharedWindow) {
    const bool is_unique =
        kernel.is_toolkits && kernel.info.name.find("cuda_cub::__unique") != std::string::npos;
    return is_unique && !both.is_users ? "thrust-unique-in-place" : "";
  }
  if (kernel.shared_variables[kernel.shared_variable_at(address)].is_reserved)
    return "cooperative-groups-scratch";
  return kernel.is_toolkits && !both.is_users ? "toolkit-shared-race" : "";
}

}  // namespace

Site site_of(std::string role, const Warp& warp, Stamp stamp) {
  const Launch& launch = *warp.launch;
  const AccessTime moment = launch.records.races.format().time_of(stamp, warp.block->ordinal);
  return {std::move(role), source_stack(memory_site_of(launch, stamp)),
          ThreadPosition{position_in(launch.shape.grid, moment.block),
                         position_in(launch.shape.block, moment.thread)}};
}

Place place_of(const Launch& launch, Stamp stamp) { return place_of(memory_site_of(launch, stamp)); }

std::string describe_access(const Launch& launch, Stamp stamp) {
  const MemoryUse& use = memory_site_of(launch, stamp).instruction->memory;
  const char* verb = (stamp & StampWrite) != 0 ? "write" : "read";
  if (use.is_mbarrier && (stamp & StampInFlight) == 0)
    return use.strong ? "use of the mbarrier" : "mbarrier.init";
  if ((stamp & StampInFlight) == 0) {
    const char* strength = (stamp & StampStrong) == 0    ? ""
                           : use.scope == Scope::Block   ? "block-scoped atomic "
                           : use.scope == Scope::Cluster ? "cluster-scoped atomic "
                                                         : "atomic or volatile ";
    return fmt::format("{}{}", strength, verb);
  }
  if (use.agent == Agent::Copy)
    return (stamp & StampWrite) != 0 ? "unfinished asynchronous copy"
                                     : "read by an unfinished asynchronous copy";
  return fmt::format("{} by a {}", verb,
                     use.agent == Agent::Product ? "wgmma"
                     : use.goes_by_tensor_map    ? "tensor copy"
                                                 : "bulk copy");
}

std::string_view remedy_for(const Launch& launch, Stamp work) {
  switch (memory_site_of(launch, work).instruction->memory.agent) {
    case Agent::Copy:
      return launch.records.races.format().binding_of(work) == StampFormat::kUnbound
                 ? "the copy is over only once its own thread has waited for its group, and other threads "
                   "need a barrier after that"
                 : "the copy is over only for threads that have waited for that phase of its mbarrier";
    case Agent::BulkCopy:
      return "the copy is over only for threads that have waited for that phase of its mbarrier";
    case Agent::BulkStore:
      return (work & StampWrite) != 0
                 ? "the copy has written only once its own thread has committed it and passed "
                   "cp.async.bulk.wait_group without .read, and other threads need a barrier after that"
                 : "the copy has read its source only once its own thread has committed it and passed "
                   "cp.async.bulk.wait_group, and other threads need a barrier after that";
    default:
      return "the wgmma is over only once its warpgroup has committed it and passed wgmma.wait_group, and "
             "other warps need a barrier or an arrival after that";
  }
}

// The store is blamed, and of two stores the first in the code, so that the schedule does not change the
// signature.
void report_race(const Warp& warp, const StampFormat& format, Stamp own, Stamp other, uint64_t address,
                 Conflict conflict) {
  const Launch& launch = *warp.launch;
  const auto rank = [&](Stamp stamp) {
    return std::tuple((stamp & StampWrite) == 0, stamp & StampStrong, format.site_of(stamp));
  };
  const auto memory_site = [&](Stamp stamp) { return memory_site_of(launch, stamp); };
  const Stamp earlier = other;
  const Stamp later = own;
  if (rank(other) < rank(own)) std::swap(own, other);
  const Place both = place_of(memory_site(own)).with(place_of(memory_site(other)));
  Reporter& reporter = launch.machine.reporter;
  const std::string_view tolerance =
      tolerance_for(launch.kernel, address, both, conflict, *memory_site(earlier).instruction,
                    *memory_site(later).instruction);
  if (!tolerance.empty() &&
      reporter.tolerate(launch, tolerance, FindingKind::DataRace, both, *memory_site(own).instruction))
    return;
  if (!reporter.is_new(launch, FindingKind::DataRace, both)) return;

  const auto site = [&](Stamp stamp) { return site_of(describe_access(launch, stamp), warp, stamp); };
  Finding finding{.kind = FindingKind::DataRace, .sites = {site(own), site(other)}};
  if (conflict == Conflict::Unordered && (earlier & StampInFlight) == 0)
    finding.gap = gap_between(launch.kernel, finding.sites[0], finding.sites[1]);
  constexpr std::array<std::string_view, 4> kWho = {"the same thread", "another lane of the warp",
                                                    "another warp of the block", "another block"};
  const std::string place =
      describe_address(warp, SubAllocations(launch.machine.memory).in_part(address), finding);
  finding.message = fmt::format("nothing orders the {} at {} with the {} by {}", finding.sites[0].role, place,
                                finding.sites[1].role, kWho.at(format.distance(own, other)));
  if (conflict == Conflict::MissingFence || conflict == Conflict::MisplacedFence) {
    finding.message = fmt::format(
        "no proxy fence lies between the {} at {} and the later {}; each thread needs fence.proxy.async "
        "after its own access, and before the barrier or arrival that hands the memory on",
        describe_access(launch, earlier), place, describe_access(launch, later));
  } else if ((earlier & StampInFlight) != 0 && conflict == Conflict::Unordered) {
    finding.message += fmt::format("; {}", remedy_for(launch, earlier));
  } else if ((later & StampInFlight) != 0 && conflict == Conflict::Unordered) {
    finding.message +=
        fmt::format("; one must be over before the other starts, and {}", remedy_for(launch, later));
  }
  if (conflict == Conflict::NotAcquired)
    finding.message +=
        "; the reader has seen the writer's flag, but needs a fence or an acquire after that, or it may read "
        "an old value";
  if (conflict == Conflict::NonCoherent) {
    const bool is_load = mnemonic_of(*memory_site(other).instruction).starts_with("ld");
    finding.message = fmt::format(
        "the write at {} may be missed by a later read through the non-coherent cache, by {}; {} are only "
        "for data that the launch does not write",
        place, kWho.at(format.distance(own, other)),
        is_load ? "__ldg and const __restrict__" : "texture and surface reads");
  }
  note_if_hoisted(*memory_site(other).instruction, finding);
  reporter.report(launch, std::move(finding));
}

}  // namespace warpfuzz::checks
