#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include <map>
#include "backend/backend.hpp"
#include "backend/emulator/checks/place.hpp"
#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {
struct Frame;
struct Kernel;
struct Launch;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// Passes findings on, once a case for each kind, kernel and place.
class Reporter {
 public:
  explicit Reporter(const BackendOptions& options) : options_(options) {}

  void begin_case();
  /// A quick test before a finding is built: true once a case, and never for a kind that is off.
  bool is_new(const emulator::Launch& launch, FindingKind kind, const Place& place);
  /// Holds the finding until `flush`, since its cause may yet come to light.
  void report(const emulator::Launch& launch, Finding finding);
  /// Whether `defer` would take a finding for this place.
  bool may_defer(const emulator::Launch& launch, const Place& place,
                 const emulator::Instruction& origin) const;
  /// Keeps an uninitialised read until the values that were computed from `origin` reach the host, if they
  /// do.
  void defer(const emulator::Launch& launch, const Place& place, const emulator::Instruction& origin,
             Finding finding);
  void pass_on_deferred(const emulator::Instruction* origin);
  /// The host has fetched a result, so a deferred value that is not in it may well be unused.
  void note_download() { unseen_.clear(); }
  /// Passes on what has been deferred since the host last fetched anything. Nothing shows those values to be
  /// unused.
  void pass_on_unseen();
  /// Passes on what is held, causes first: a misused barrier explains a race, and a race a bad value.
  void flush();
  /// Counts what the tolerance of that name lets through, which hides no other finding at that place. It
  /// gives false, and counts nothing, if tolerances are off.
  bool tolerate(const emulator::Launch& launch, std::string_view tolerance, FindingKind kind,
                const Place& place, const emulator::Instruction& in);
  /// Counts what goes unchecked whether or not they are.
  void count(const emulator::Launch& launch, std::string_view tolerance, FindingKind kind, const Place& place,
             const emulator::Instruction& in);

  /// Reports a bad access. If the user has accepted it, this returns, and the access is to be dropped.
  /// Otherwise it ends the launch.
  void fault(const emulator::Launch& launch, Finding finding, LaunchStatus status);
  /// Reports what no launch survives, and ends the launch. If the user has accepted it, later ones may run.
  [[noreturn]] void fail(const emulator::Launch& launch, Finding finding, LaunchStatus status);
  uint64_t findings_made() const { return findings_made_; }
  /// Whether a launch of this case has ended so. What it has left unwritten is then no finding of its own.
  bool has_abandoned_a_launch() const { return has_abandoned_a_launch_; }

 private:
  bool accepts(const emulator::Launch& launch, Finding& finding) const;

  struct Deferred {
    const emulator::Kernel* kernel;
    uint64_t key;
    Finding finding;
  };

  const BackendOptions& options_;
  std::multimap<const emulator::Instruction*, Deferred> deferred_;
  std::vector<const emulator::Instruction*> unseen_;
  std::vector<Finding> held_;
  std::unordered_set<uint64_t> reported_;
  std::unordered_set<uint64_t> tolerated_;
  uint64_t findings_made_ = 0;
  bool has_abandoned_a_launch_ = false;
};

/// `thread` counts within its block. With `frame`, the stack goes on through the calls that led there.
Site site_of(std::string role, const emulator::Launch& launch, uint64_t block, uint32_t thread,
             const emulator::Instruction& in, const emulator::Frame* frame = nullptr);
/// Gives the site of an instruction that `warp` is executing now.
Site site_of(std::string role, const emulator::Warp& warp, uint32_t lane, const emulator::Instruction& in);

/// Ends the launch with a finding whose only site is the instruction that `lane` is executing now.
[[noreturn]] void fail_at(std::string role, const emulator::Warp& warp, uint32_t lane,
                          const emulator::Instruction& in, Finding finding, LaunchStatus status);

/// Such as "lane 3" or "lanes 0-3, 8".
std::string describe_lanes(emulator::LaneMask lanes);
/// Such as "file.cu:12", or "PTX line 80" without line information.
std::string describe_place(const Site& site);

}  // namespace warpfuzz::checks
