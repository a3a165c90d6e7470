#pragma once

#include <array>

#include <memory>
#include <utility>
#include "backend/emulator/checks/access_log.hpp"
#include "backend/emulator/checks/async_history.hpp"
#include "backend/emulator/checks/touched_bytes.hpp"

/// What the checkers keep for a page while a launch runs. The page holds it, and knows nothing of its
/// meaning.
namespace warpfuzz::checks {

enum class HistoryForm : uint8_t {
  None,       ///< The launch has not touched the page.
  Unwatched,  ///< No access to it can race, so none is remembered.
  Logs,
  Asynchronous,  ///< Only the asynchronous proxy has touched it.
  Cells,
  Packed,
};

/// Who has accessed a page. It is in logs while no two accesses are in question, and then in cells.
struct AccessHistory {
  HistoryForm form = HistoryForm::None;
  uint8_t shift = 0;  ///< A cell has 2^`shift` bytes.
  bool has_write = false;
  AccessLog loads;
  AccessLog stores;
  AccessLog atomics;
  emulator::MeteredArray<Stamp> last_write;
  std::array<emulator::MeteredArray<Stamp>, 2> others;
  emulator::MeteredArray<char> packed;
  std::unique_ptr<AsyncHistory> asynchronous;  ///< A page that has one is not in logs.

  AccessLog& log_for(uint32_t flags) {
    return (flags & StampStrong) != 0 ? atomics : (flags & StampWrite) != 0 ? stores : loads;
  }
  /// Lists the arrays of stamps. Those that have not been needed are empty.
  std::array<emulator::MeteredArray<Stamp>*, 3> cell_arrays() {
    return {&last_write, &others[0], &others[1]};
  }

  void clear() {
    const HistoryForm old = std::exchange(form, HistoryForm::None);
    if (old < HistoryForm::Logs) return;
    has_write = false;
    for (AccessLog* log : {&loads, &stores, &atomics}) log->clear();
    if (old == HistoryForm::Logs) return;
    last_write = {};
    others = {};
    packed = {};
    asynchronous.reset();
  }
};

struct PageRecords {
  AccessHistory history;
  std::array<TouchedBytes, 4> touched;  ///< They are by `AccessKind`, and for global memory alone.
};

}  // namespace warpfuzz::checks
