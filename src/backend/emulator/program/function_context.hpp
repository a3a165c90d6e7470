#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/emulator/program/ir.hpp"
#include "backend/emulator/program/kernel.hpp"
#include "backend/emulator/program/shared_layout.hpp"

namespace warpfuzz::emulator {

/// Thrown while decoding a statement that the emulator cannot run.
struct Unsupported {
  std::string why;
};

/// What the functions of one kernel share while they are decoded.
class KernelContext {
 public:
  KernelContext(Kernel& kernel, LinkedModule& module, const LinkedModule::Symbol& entry)
      : kernel_(kernel), module_(module), shared_(kernel, *entry.unit, *entry.function) {}

  Kernel& kernel() { return kernel_; }
  LinkedModule& module() { return module_; }
  SharedLayout& shared() { return shared_; }

  /// Adds the function to the kernel, still to be decoded, unless it is there.
  const Function& require(const LinkedModule::Symbol& symbol);
  void require_address_taken_functions();

 private:
  Kernel& kernel_;
  LinkedModule& module_;
  SharedLayout shared_;
  bool has_indirect_calls_ = false;
};

/// Where a variable lives.
struct Placement {
  ptx::Space space = ptx::Space::Global;
  /// It lies in the variable's own space, but a kernel's parameters have generic addresses.
  uint64_t address = 0;
  std::optional<StackRange>
      in_frame;  ///< Instead of `address`, for local variables and the parameters of calls.
};

/// The registers, constants and variables of the function that is being decoded.
class FunctionContext {
 public:
  FunctionContext(KernelContext& kernel, Function& function, const ptx::Body& body);

  KernelContext& kernel() { return kernel_; }
  Function& function() { return function_; }
  const ptx::Body& body() const { return body_; }
  const std::vector<uint8_t>& register_bytes() const { return register_bytes_; }

  Operand temporary(uint32_t bytes);
  Operand constant(uint64_t bits, uint32_t bytes);
  /// A register of 128 bits is held in two.
  Operand upper_half(uint32_t index);
  /// The condition code of `add.cc` and its kin, as 0 or 1.
  Operand carry_flag() const { return carry_flag_; }

  /// Nothing if `name` is no variable or function, as with a special register.
  std::optional<Placement> placement_of(const ptx::Operand& name);
  /// The local array that starts `offset` bytes into the variable whose address the register `base` holds.
  std::optional<Placement> local_array_at(const ptx::Operand& base, uint64_t offset) const;

 private:
  /// nvcc puts all of a function's local arrays in one variable, and takes each one's address as a constant
  /// offset from it. Those offsets are all that PTX shows of the arrays' bounds.
  struct DepotPointer {
    uint32_t variable;
    ptx::Space space;
  };

  void lay_out_frame();
  void find_local_arrays();
  Placement place(const void* owner, const ptx::Variable& variable);

  KernelContext& kernel_;
  Function& function_;
  const ptx::Body& body_;
  std::vector<uint8_t> register_bytes_;
  std::map<std::pair<uint64_t, bool>, uint32_t> constant_offsets_;
  Operand carry_flag_;
  std::map<uint32_t, Operand> upper_halves_;
  std::vector<StackRange> frame_ranges_;  ///< There is one for each variable.
  std::map<uint32_t, DepotPointer> depot_pointers_;
  std::vector<uint32_t> array_starts_;  ///< These offsets in the frame are sorted.
};

/// Reads a constant operand back.
uint64_t constant_value(const Function& function, const Operand& constant);

}  // namespace warpfuzz::emulator
