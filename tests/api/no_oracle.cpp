// For each checker a correct property and a faulty one, neither of which compares anything.
#include <set>
#include <string>

#include "api/scenarios.hpp"
#include "warpfuzz/device.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz::testing {
namespace {

void add_twins(const std::string& kind, const std::function<void(Case&, bool faulty)>& body,
               const std::vector<std::string>& devices = {}) {
  register_property({"checker." + kind, [=](Case& c) { body(c, false); }, devices});
  register_property({"checker." + kind + "+fault", [=](Case& c) { body(c, true); }, devices});
}

void launch_something(Case& c, unsigned more_threads = 0) {
  Scenario scenario = twin_scenarios().front();
  scenario.threads += more_threads;
  run_in_pool(c, scenario, scenario.correct);
}

void fill_in_two_streams(Case& c, bool faulty) {
  launch_something(c);
  const DeviceBuffer<char> bytes(c, "bytes", 8);
  cudaStream_t other = nullptr;
  cudaStreamCreateWithFlags(&other, faulty ? cudaStreamNonBlocking : cudaStreamDefault);
  cudaMemsetAsync(bytes.data(), 1, bytes.size(), other);
  cudaMemsetAsync(bytes.data(), 2, bytes.size(), nullptr);
  cudaStreamDestroy(other);
}

void touch_managed_memory(Case& c, bool faulty) {
  void* managed = nullptr;
  require_cuda(c, cudaMallocManaged(&managed, kElements * sizeof(int)), "cudaMallocManaged");
  const DeviceBuffer<int> zeros(c, "zeros", std::vector<int>(kElements));
  const Scenario scenario = twin_scenarios().front();
  launch(scenario, scenario.correct, {zeros.data(), static_cast<int*>(managed)});
  if (!faulty) cudaDeviceSynchronize();
  *static_cast<volatile int*>(managed) = 1;
  cudaFree(managed);
}

WARPFUZZ_REGISTER {
  std::set<std::string> kinds;
  for (const Scenario& scenario : twin_scenarios()) {
    if (!kinds.insert(scenario.kind).second) continue;
    add_twins(scenario.kind, [=](Case& c, bool faulty) {
      run_in_pool(c, scenario, faulty ? scenario.faulty : scenario.correct);
    });
  }
  add_twins("invalid-launch", [](Case& c, bool faulty) { launch_something(c, faulty ? 1024 : 0); });
  add_twins("stream-race", fill_in_two_streams);
  add_twins("managed-access", touch_managed_memory, {"gtx980"});
}

}  // namespace
}  // namespace warpfuzz::testing
