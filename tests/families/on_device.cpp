#include "families/on_device.hpp"

#include <mutex>

#include "device/control.hpp"

namespace families {

void OnDevice::SetUp() {
  static std::once_flag configured;
  std::call_once(configured, [] {
    warpfuzz::runtime::Options options;
    options.backend.on_finding = [](const warpfuzz::Finding& finding) {
      ADD_FAILURE() << name_of(finding.kind) << " in " << finding.kernel << ": " << finding.message;
    };
    options.on_refusal = [](const std::string& message) { ADD_FAILURE() << message; };
    warpfuzz::runtime::configure(options);
  });
  warpfuzz::runtime::begin_case({.schedule_seed = 1});
}

void OnDevice::TearDown() { warpfuzz::runtime::end_case(); }

}  // namespace families
