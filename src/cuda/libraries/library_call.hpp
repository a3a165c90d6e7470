#pragma once

#include <array>
#include <unordered_map>

#include "cuda/libraries/arithmetic/matrix.hpp"
#include "device/context.hpp"

/// What the files that define the libraries' functions share. None includes a header of NVIDIA's, so an
/// enumeration is passed as an `int` or as an enumeration with the same numbers, and a handle as a `void*`.
namespace warpfuzz::libraries {

using device::AfterFault;
using device::Context;

/// Why a call fails. The body of a call throws it.
enum class Problem : uint8_t { NotInitialized, InvalidValue, NotSupported, ExecutionFailed };
/// A library's status for each `Problem`.
using Statuses = std::array<int, 4>;

inline void demand(bool condition, Problem problem = Problem::InvalidValue) {
  if (!condition) throw problem;  // NOLINT(bugprone-std-exception-baseclass)
}
template <class T>
T& demanded(T* pointer) {
  demand(pointer != nullptr);
  return *pointer;
}

/// Runs the body of a function, and gives its status. A `Problem` does not become the runtime's last error.
int library_call(const Statuses& statuses, std::string_view api, AfterFault after_fault, device::Body body);

/// Refuses the current call because of `what`, such as "the data type 28".
[[noreturn]] void refuse_argument(const Context& context, std::string_view what);
/// Refuses a type that the routines cannot compute with.
void demand_known(const Context& context, DataType type);
/// Gives the argument, if it is one of the three that there are.
Transposition checked(Transposition transposition);

/// Reports a handle that has been destroyed or was never created, and ends the call.
[[noreturn]] void reject_handle(Context& context);

/// The live handles or descriptors of one type. It is never destroyed, since static destructors make calls.
template <class T>
std::unordered_map<const void*, T>& objects() {
  static auto* const live = new std::unordered_map<const void*, T>;
  return *live;
}
template <class T>
void create(void** handle, T object = {}) {
  void*& result = demanded(handle);
  result = device::new_handle();
  objects<T>().emplace(result, std::move(object));
}
template <class T>
T& object(Context& context, const void* handle, Problem if_null = Problem::InvalidValue) {
  demand(handle != nullptr, if_null);
  const auto found = objects<T>().find(handle);
  if (found == objects<T>().end()) reject_handle(context);
  return found->second;
}
/// A null handle is no mistake.
template <class T>
void destroy(Context& context, const void* handle) {
  if (handle != nullptr && objects<T>().erase(handle) == 0) reject_handle(context);
}

/// Where a handle's routines go, and where their scalars lie.
struct Queue {
  device::StreamHandle stream = nullptr;
  int pointer_mode = 0;  ///< It is 0 for the host and 1 for the device.

  void set_pointer_mode(int mode);
  /// The host's value is taken now.
  Scalar scalar(Context& context, const char* name, const void* pointer, DataType type) const;
  void submit(Context& context, std::function<void(RoutineMemory&)> routine) const;
  /// It unlocks the core meanwhile, after which no handle or descriptor may be used.
  void submit_and_wait(Context& context, std::function<void(RoutineMemory&)> routine) const;
  /// Submits a routine that gives the `size` bytes of one number. If that goes to the host, it waits.
  void submit_for(Context& context, void* result, size_t size,
                  const std::function<std::vector<std::byte>(RoutineMemory&)>& routine) const;
};

}  // namespace warpfuzz::libraries
