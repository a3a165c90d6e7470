#pragma once

#include <exception>
#include <type_traits>

#include "warpfuzz/case.hpp"

/// It is set once the case has ended. Python looks at it after each call, and then unwinds the property.
extern "C" bool warpfuzz_case_has_ended;

namespace warpfuzz::python {

/// The case that a Python property is running. No exception may pass through the interpreter, so the one that
/// ends the case is kept until the property has returned.
struct RunningCase {
  Case* c = nullptr;
  std::exception_ptr ending;
};
RunningCase& running_case();

/// Returns what `body` returns for the case, or zero once the case has ended.
template <class Body>
auto in_case(const Body& body) -> std::invoke_result_t<Body, Case&> {
  try {
    if (!warpfuzz_case_has_ended) return body(*running_case().c);
  } catch (...) {
    running_case().ending = std::current_exception();
    warpfuzz_case_has_ended = true;
  }
  return std::invoke_result_t<Body, Case&>();
}

}  // namespace warpfuzz::python
