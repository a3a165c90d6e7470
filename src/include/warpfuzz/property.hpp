#pragma once

#include <functional>
#include <string>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

struct Property {
  /// The name is `family.kernel`, or `family.kernel+defect` for a planted defect. It may hold letters,
  /// digits, `_`, `-`, `.` and `+`.
  std::string name;
  /// Draws an input, launches and compares. Its input must depend on its draws alone.
  std::function<void(Case&)> run;
  /// The device models that cases range over, simplest first. None means the default model.
  std::vector<std::string> devices = {};
  /// Runs once in each worker, at the start of its first case. It may call CUDA; what it allocates stays.
  std::function<void()> set_up = {};
  /// Set this if the kernels are known to hang on some inputs. The target then goes to a GPU only with
  /// `--allow-hangs`.
  bool may_hang = false;
};

/// Adds a target. Call it before `main`, as the macros below do.
void register_property(Property property);

namespace detail {
/// Runs a `WARPFUZZ_REGISTER` block. It keeps an exception for the command to report, since nothing could
/// catch one before `main`.
bool run_block(void (*block)()) noexcept;
}  // namespace detail

}  // namespace warpfuzz

/// Opens a block that runs before `main`, to register one function under several names or with options:
///
///     WARPFUZZ_REGISTER {
///       warpfuzz::register_property({"dense.sum", [](warpfuzz::Case& c) { sum_property(c, launch_sum); }});
///     }
#define WARPFUZZ_REGISTER WARPFUZZ_DETAIL_REGISTER(WARPFUZZ_DETAIL_JOIN(warpfuzz_register_, __COUNTER__))

/// Defines and registers a property: `WARPFUZZ_PROPERTY("family.kernel", c) { ... }`, where `c` names the
/// `Case&`.
#define WARPFUZZ_PROPERTY(name, parameter) WARPFUZZ_DETAIL_PROPERTY(__COUNTER__, name, parameter)

#define WARPFUZZ_DETAIL_PASTE(a, b) a##b
#define WARPFUZZ_DETAIL_JOIN(a, b) WARPFUZZ_DETAIL_PASTE(a, b)
#define WARPFUZZ_DETAIL_REGISTER(function)                                  \
  static void function();                                                   \
  [[maybe_unused]] static const bool WARPFUZZ_DETAIL_JOIN(function, _ran) = \
      ::warpfuzz::detail::run_block(function);                              \
  static void function()
// The number changes as properties are added, so it is a template argument, which signatures leave out.
#define WARPFUZZ_DETAIL_PROPERTY(number, name, parameter)                                 \
  template <int>                                                                          \
  static void warpfuzz_property(::warpfuzz::Case&);                                       \
  template <>                                                                             \
  void warpfuzz_property<number>(::warpfuzz::Case&);                                      \
  WARPFUZZ_REGISTER { ::warpfuzz::register_property({name, warpfuzz_property<number>}); } \
  template <>                                                                             \
  void warpfuzz_property<number>([[maybe_unused]] ::warpfuzz::Case &                      \
                                 parameter)  // NOLINT(bugprone-macro-parentheses)
