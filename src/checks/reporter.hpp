#pragma once

#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "common/backend.hpp"
#include "emulator/program/instruction.hpp"

namespace warpfuzz::emulator {
struct Frame;
struct Launch;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// Passes findings on, once a case for each kind and source line.
class Reporter {
 public:
  explicit Reporter(const BackendOptions& options) : options_(options) {}

  void begin_case();
  /// A quick test before a finding is built: true once a case for each instruction, and never for a kind that
  /// is off.
  bool is_new(FindingKind kind, const emulator::Instruction& blamed);
  /// Holds the finding until `flush`, since its cause may yet come to light.
  void report(const emulator::Launch& launch, Finding finding);
  /// Passes on what is held, causes first: a misused barrier explains a race, and a race a bad value.
  void flush();
  /// Reports what no launch survives, whether or not its kind is on, and ends the launch.
  [[noreturn]] void fail(const emulator::Launch& launch, Finding finding, LaunchStatus status);

 private:
  const BackendOptions& options_;
  std::vector<Finding> held_;
  std::set<std::pair<FindingKind, const emulator::Instruction*>> instructions_;
  std::set<std::tuple<FindingKind, std::string, uint32_t>> lines_;
};

/// `thread` counts within its block. With `frame`, the stack goes on through the calls that led there.
Site site_of(std::string role, const emulator::Launch& launch, uint64_t block, uint32_t thread,
             const emulator::Instruction& in, const emulator::Frame* frame = nullptr);
/// Of an instruction that `warp` is executing now.
Site site_of(std::string role, const emulator::Warp& warp, uint32_t lane, const emulator::Instruction& in);

/// Ends the launch with a finding whose only site is the instruction that `lane` is executing now.
[[noreturn]] void fail_at(std::string role, const emulator::Warp& warp, uint32_t lane,
                          const emulator::Instruction& in, Finding finding, LaunchStatus status);

/// Whether the kernel is one of CUB's or Thrust's, and no code of the user's takes part. Some of those race
/// on a dummy slot of shared memory, or branch on unset slots and discard the outcome. No user can mend that.
bool is_toolkits_own(const emulator::Launch& launch, const Finding& finding);

/// Such as "lane 3" or "lanes 0-3, 8".
std::string describe_lanes(emulator::LaneMask lanes);
/// Such as "file.cu:12", or "PTX line 80" without line information.
std::string describe_place(const Site& site);

}  // namespace warpfuzz::checks
