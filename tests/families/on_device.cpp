#include "families/on_device.hpp"

#include <mutex>

#include "device/control.hpp"

namespace families {

void OnDevice::SetUp() {
  static std::once_flag configured;
  std::call_once(configured, [] {
    warpfuzz::device::Options options;
    options.backend.on_finding = [](const warpfuzz::Finding& finding) {
      ADD_FAILURE() << name_of(finding.kind) << " in " << finding.kernel << ": " << finding.message;
    };
    options.on_refusal = [](const std::string& message) { ADD_FAILURE() << message; };
    warpfuzz::device::configure(options);
  });
  warpfuzz::device::begin_case({.schedule_seed = 1});
}

void OnDevice::TearDown() { warpfuzz::device::end_case(); }

}  // namespace families
