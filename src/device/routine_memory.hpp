#pragma once

#include <span>
#include <string>
#include <vector>

#include <optional>
#include "backend/request.hpp"

namespace warpfuzz::device {

class Platform;
struct Operation;

/// The elements of one argument of a routine: columns of `rows` elements each, `pitch` elements apart.
struct Operand {
  std::string name;  ///< Findings use it. It is such as "A" or "x".
  DeviceAddress base = 0;
  uint64_t element_bytes = 1;
  uint64_t rows = 1;
  uint64_t columns = 1;
  uint64_t pitch = 1;
  bool names_shape = false;  ///< Findings add nothing to the name.
};

/// Device memory as a routine of a library sees it while it is computed. Each access is held to the rules for
/// a kernel's, by exactly the elements of its operand. One that is out of bounds or misaligned is reported,
/// and ends the routine with an `ApiError`.
class RoutineMemory {
 public:
  RoutineMemory(Platform& platform, const Operation& operation)
      : platform_(platform), operation_(operation) {}

  /// Gives the elements without the gaps between columns. It reports those that nothing wrote.
  std::vector<std::byte> read(const Operand& operand);
  /// Reads as `read` does, but sets a flag for each element that has an unset byte and reports none. Returns
  /// the first such byte.
  std::optional<DeviceAddress> peek(const Operand& operand, std::span<std::byte> elements,
                                    std::span<bool> unset);
  void write(const Operand& operand, std::span<const std::byte> elements);
  /// Leaves the flagged elements unset, as if copied from the unset byte at `source`, and the others alone.
  void spread_unset(const Operand& operand, std::span<const bool> unset, DeviceAddress source);
  /// Writes only the elements that are not flagged.
  void write_unflagged(const Operand& operand, std::span<const std::byte> elements,
                       std::span<const bool> unset);
  /// The operands have one shape. Unset bytes stay unset, and are no finding.
  void copy(const Operand& to, const Operand& from);
  /// Checks the bounds of a result before room is made for computing it.
  void require_writable(const Operand& operand) { locate(operand, "writes"); }
  /// Ends the routine with an `out-of-bounds` finding. `problem` follows the routine's name.
  [[noreturn]] void reject(std::string_view problem);

  /// All that has been touched, for the checker of stream races.
  std::span<const TouchedRange> footprint() const { return footprint_; }

 private:
  Pitched locate(const Operand& operand, std::string_view verb);
  void fetch(const Pitched& from, Extent extent, std::byte* elements);
  void transfer(const CopyRequest& copy);
  void report_unset(const Operand& operand, const Pitched& side);

  Platform& platform_;
  const Operation& operation_;
  std::vector<TouchedRange> footprint_;
};

}  // namespace warpfuzz::device
