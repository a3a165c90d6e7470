// The handles of cuDNN, cuSOLVER and cuFFT. Many programs create them whether or not they need them. Every
// routine that would use one is refused, so they hold nothing.
#include <algorithm>

#include "cuda/libraries/library_call.hpp"

namespace warpfuzz::libraries {
namespace {

constexpr Statuses kDnnStatuses = {2000, 2000, 3000, 5000};
constexpr Statuses kSolverStatuses = {1, 3, 9, 6};
constexpr Statuses kFftStatuses = {1, 4, 16, 6};
constexpr int kInvalidFftSize = 8;

struct IdleHandle {};
struct FftPlan {};

/// A plan's handle is an `int`.
int create_plan(const char* api, int* plan, std::initializer_list<int> sizes) {
  if (std::ranges::any_of(sizes, [](int size) { return size < 1; })) return kInvalidFftSize;
  return library_call(kFftStatuses, api, AfterFault::Works, [&](Context&) {
    int& result = demanded(plan);
    void* handle = nullptr;
    create<FftPlan>(&handle);
    result = static_cast<int>(device::address_of(handle));
  });
}

int use_plan(const char* api, int plan, bool destroys) {
  return library_call(kFftStatuses, api, AfterFault::Works, [&](Context&) {
    demand(objects<FftPlan>().contains(device::pointer_to(plan)), Problem::NotInitialized);
    if (destroys) objects<FftPlan>().erase(device::pointer_to(plan));
  });
}

}  // namespace

#define WARPFUZZ_IDLE_HANDLE(prefix, statuses)                                            \
  int prefix##Create(void** handle) {                                                     \
    return library_call(statuses, __func__, AfterFault::Works,                            \
                        [&](Context&) { create<IdleHandle>(handle); });                   \
  }                                                                                       \
  int prefix##Destroy(void* handle) {                                                     \
    return library_call(statuses, __func__, AfterFault::Works,                            \
                        [&](Context& context) { destroy<IdleHandle>(context, handle); }); \
  }                                                                                       \
  int prefix##SetStream(void* handle, device::StreamHandle) {                             \
    return library_call(statuses, __func__, AfterFault::Works, [&](Context& context) {    \
      object<IdleHandle>(context, handle, Problem::NotInitialized);                       \
    });                                                                                   \
  }

extern "C" {

WARPFUZZ_IDLE_HANDLE(cudnn, kDnnStatuses)
WARPFUZZ_IDLE_HANDLE(cusolverDn, kSolverStatuses)
WARPFUZZ_IDLE_HANDLE(cusolverSp, kSolverStatuses)

/// Callers only ask whether the library is new enough, so this is the last version of cuDNN 9 that there can
/// be.
size_t cudnnGetVersion() { return 99999; }

int cufftCreate(int* plan) { return create_plan(__func__, plan, {}); }
int cufftPlan1d(int* plan, int x, int /*type*/, int batch) { return create_plan(__func__, plan, {x, batch}); }
int cufftPlan2d(int* plan, int x, int y, int /*type*/) { return create_plan(__func__, plan, {x, y}); }
int cufftPlan3d(int* plan, int x, int y, int z, int /*type*/) {
  return create_plan(__func__, plan, {x, y, z});
}
int cufftSetStream(int plan, device::StreamHandle /*stream*/) { return use_plan(__func__, plan, false); }
int cufftDestroy(int plan) { return use_plan(__func__, plan, true); }

}  // extern "C"

}  // namespace warpfuzz::libraries
