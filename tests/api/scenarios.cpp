#include "api/scenarios.hpp"

#include <numeric>

#include "warpfuzz/device.hpp"
#include "warpfuzz/sub_allocations.hpp"

namespace warpfuzz::testing {

std::vector<Scenario> twin_scenarios() {
  std::vector<Scenario> all;
  for (const auto& more : {address_scenarios(), data_race_scenarios(), hang_scenarios(),
                           index_overflow_scenarios(), sync_misuse_scenarios(), uninitialized_scenarios()}) {
    for (const Scenario& scenario : more) {
      if (scenario.faulty != nullptr) all.push_back(scenario);
    }
  }
  return all;
}

cudaError_t launch(const Scenario& scenario, Kernel kernel, Data data) {
  void* argument = &data;
  return cudaLaunchKernel(reinterpret_cast<void*>(kernel), scenario.blocks, scenario.threads, &argument,
                          kDynamicSharedBytes, nullptr);
}

void run_in_pool(Case& c, const Scenario& scenario, Kernel kernel) {
  constexpr size_t kBytes = kElements * sizeof(int);
  constexpr size_t kHugeBytes = size_t{6} << 30;
  constexpr size_t kHeaderBytes = 256;
  const DeviceBuffer<char> pool(c, "pool", kHeaderBytes + 3 * kBytes + kHugeBytes);
  require_cuda(c, cudaMemset(pool.data(), 0, pool.size()), "cudaMemset");
  const auto part = [&](size_t index, size_t bytes, const char* name, Contents contents) {
    return mark_sub_allocation<void>(pool.data() + kHeaderBytes + index * kBytes, bytes, name, contents);
  };
  std::vector<int> counting(kElements);
  std::iota(counting.begin(), counting.end(), 0);
  void* in = part(0, kBytes, "in", Contents::Unset);
  require_cuda(c, cudaMemcpy(in, counting.data(), kBytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  const Data data = {static_cast<int*>(in), static_cast<int*>(part(1, kBytes, "out", Contents::Kept)),
                     static_cast<int*>(part(2, kBytes, "fresh", Contents::Unset)),
                     static_cast<char*>(part(3, kHugeBytes, "huge", Contents::Kept))};
  launch(scenario, kernel, data);
  for (const int* result : {data.out, data.fresh})
    cudaMemcpy(counting.data(), result, kBytes, cudaMemcpyDeviceToHost);
}

}  // namespace warpfuzz::testing
