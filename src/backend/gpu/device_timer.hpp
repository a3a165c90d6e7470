#pragma once

#include <vector>

#include "backend/gpu/queues.hpp"

namespace warpfuzz::gpu {

struct Interval {
  double begin = 0;
  double end = 0;
};

/// The length of their union.
double covered_seconds(std::vector<Interval> intervals);

/// Measures how long the card is busy, with a pair of events around each operation.
class DeviceTimer {
 public:
  enum class Work : uint8_t { Kernel, Copy };

  void set_on(bool on) { on_ = on; }

  template <class Start>
  void time(Work work, CUstream stream, const Start& start) {
    if (!on_) return start();
    Stamp before = record_stamp(stream);
    start();
    add({work, std::move(before), record_stamp(stream)});
  }

  /// Gives the time of the work since the last call.
  DeviceTime take();

 private:
  struct Timed {
    Work work;
    Stamp before;
    Stamp after;
  };

  void add(Timed timed);
  void add_up();

  bool on_ = false;
  std::vector<Timed> timed_;
  DeviceTime total_;
};

}  // namespace warpfuzz::gpu
