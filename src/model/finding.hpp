#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

enum class FindingKind : uint8_t {
  WrongResult,
  OutOfBounds,
  UseAfterFree,
  Misaligned,
  IndexOverflow,
  UninitializedRead,
  DataRace,
  StreamRace,
  ManagedAccess,
  SyncMisuse,
  Hang,
  InvalidLaunch,
  DeviceAssert,
  Crash,
  IllegalAddress,
  Leak,
};
inline constexpr size_t kFindingKindCount = static_cast<size_t>(FindingKind::Leak) + 1;

/// Returns the name that users see, such as "out-of-bounds".
std::string_view name_of(FindingKind kind);
std::optional<FindingKind> finding_kind_named(std::string_view name);

/// `CheckSet` says which kinds are looked for: by default, all but leaks.
class CheckSet {
 public:
  CheckSet() { set(FindingKind::Leak, false); }
  static CheckSet none() {
    CheckSet checks;
    checks.off_.set();
    return checks;
  }
  bool has(FindingKind kind) const { return !off_[static_cast<size_t>(kind)]; }
  void set(FindingKind kind, bool on) { off_[static_cast<size_t>(kind)] = !on; }

  bool strict = false;  ///< It turns the tolerances off.

 private:
  std::bitset<kFindingKindCount> off_;
};

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  uint64_t dynamic_shared_bytes = 0;
};

struct ThreadPosition {
  Dim3 block;
  Dim3 thread;
};

struct SourceFrame {
  /// The name is demangled, with template arguments and parameters where the symbol has them.
  std::string function;
  /// The path is as the compiler recorded it, and is empty without line information.
  std::string file;
  uint32_t line = 0;      ///< This is zero without line information.
  uint32_t ptx_line = 0;  ///< This is zero in host code.
};

/// `Site` is one place that takes part in a finding: an access, a waiting group of lanes, an allocation.
struct Site {
  /// A role is text such as "write", "earlier read" or "lanes 0-3 wait in shfl.sync".
  std::string role;
  /// The innermost frame is the first, and inlined frames are included.
  std::vector<SourceFrame> stack;
  std::optional<ThreadPosition> thread;
  /// This holds return addresses, which the runtime turns into `stack`.
  std::vector<uintptr_t> host_addresses;
};

/// These are the roles of the sites that say where memory came from and went, which is no part of the
/// mistake.
inline constexpr std::string_view kAllocatedRole = "allocated";
inline constexpr std::string_view kFreedRole = "freed";
/// This is the role of the host's launch of a kernel that holds no code of the user's.
inline constexpr std::string_view kLaunchRole = "launch";
/// This is the role of a script's launch of a kernel of the user's, which is no part of the mistake either.
inline constexpr std::string_view kLaunchedRole = "launched";
/// These are the roles of the only site of a `crash` that its label names: an exception, and a failed CUDA
/// call.
inline constexpr std::string_view kThrownRole = "thrown";
inline constexpr std::string_view kFailedCallRole = "failed call";

/// What this tolerance has let through becomes a finding after all if the program then fails.
inline constexpr std::string_view kUnsetDownloadTolerance = "unset-bytes-copied-out";

/// `BarrierGap` says where a barrier would have to stand to order the two accesses of a data race: between
/// two lines of the innermost function that both pass through. They are PTX lines in a build without line
/// information.
struct BarrierGap {
  std::string function;
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  /// A barrier stands there already, so the missing one belongs on the way round a loop.
  bool holds_barrier = false;
  /// An access lies in a helper that has barriers of its own, so the missing one may well belong in a helper.
  bool in_collective = false;
};

/// `Finding` is what went wrong, as data. It holds no absolute address, so a replay gives an equal finding.
struct Finding {
  FindingKind kind = FindingKind::Crash;
  std::string message;
  std::string kernel;  ///< The name is demangled, and is empty if no kernel took part.
  std::optional<LaunchShape> launch;
  std::vector<Site> sites;  ///< The first is the one to blame.
  std::string label;  ///< Tells findings without a source line apart: a comparison's label, an API name.
  std::string expected;
  std::string actual;
  bool host_side = false;
  bool unproven = false;  ///< The hang is only inferred from the instruction budget.
  /// This is the allocation or variable that an access reached, such as "the shared variable 'tile'". Races
  /// on the same one are taken for one mistake.
  std::string memory;
  std::optional<BarrierGap> gap;
  /// It would have ended its kernel, but the user has accepted it, and so the bad access alone was dropped.
  bool survived = false;
  std::vector<std::string>
      arguments;  ///< These are the launch's, as text, where the emulator was running it.
  /// This stream race needs none of the host's own accesses, frees or memory. It is not stored.
  bool lies_within_device = false;
};

/// Says whether a site only tells where memory or a launch came from.
inline bool is_background(const Site& site) {
  return site.role == kAllocatedRole || site.role == kFreedRole || site.role == kLaunchedRole;
}

/// Returns the innermost frame outside the CUDA toolkit's and the system's headers, else the innermost, else
/// null.
const SourceFrame* blamed_frame(const Site& site);

/// Returns `symbol` itself if it is not a mangled C++ name.
std::string demangle(const std::string& symbol);

}  // namespace warpfuzz
