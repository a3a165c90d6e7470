#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"

namespace warpfuzz::in_process {

/// `Observed` is what the runtime had to say during a watch.
struct Observed {
  std::vector<Finding> findings;
  std::string refusal;
  uint64_t launches = 0;
  bool device_failed = false;
  bool over_memory_cap = false;
};

/// `Watch` is one case of the process's runtime. A watch within another interrupts the outer one's case.
class Watch {
 public:
  explicit Watch(const CaseSettings& settings);
  /// If nobody has called `finish`, its findings go to the watch around it.
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  /// Takes a comparison's finding, unless a failure of the device explains it.
  void add_from_property(Finding finding);
  /// Only the first call ends the watch.
  const Observed& finish();

  /// Starts the runtime afresh, with its findings going to the innermost watch.
  static void configure(const DeviceModel& model, int gpus = 1);

 private:
  static void add_to_innermost(Finding finding);
  static void refuse_innermost(const std::string& message);
  void end_case();

  CaseSettings settings_;
  Observed observed_;
};

std::string_view device_name();

}  // namespace warpfuzz::in_process
