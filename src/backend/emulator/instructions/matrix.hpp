#pragma once

#include "backend/emulator/execution/warp.hpp"
#include "backend/emulator/program/decoder.hpp"

/// What the warp-wide matrix instructions share: their types and shapes, and which lane holds which element.
namespace warpfuzz::emulator {

enum class Element : uint8_t { F16, BF16, TF32, F32, F64, E4M3, E5M2, S32, S8, U8, S4, U4, B1 };

constexpr bool is_integer(Element element) { return element >= Element::S32; }
uint32_t bits_of(Element element);
/// Gives the type of the registers that hold such elements.
ptx::Type register_type(Element element);

/// An m-by-k matrix A times a k-by-n matrix B, plus an m-by-n accumulator.
struct MatrixShape {
  uint8_t m;
  uint8_t n;
  uint16_t k;

  /// Hardware has no product this wide, so it multiplies the transposes.
  bool is_transposed() const { return n == 32; }
};

std::optional<Element> take_element(Decoder& decoder);
Element require_element(Decoder& decoder);
/// Takes a modifier such as `.m16n8k16`, so no other may start with "m".
MatrixShape take_shape(Decoder& decoder);

enum class Role : uint8_t { A, B, Accumulator };

/// A place in a matrix. `along` is k for A and B, and n for an accumulator, or m if its shape is transposed.
struct Place {
  uint32_t line;
  uint32_t along;
};

/// How a matrix is spread over a warp, from sm_75 on. It is cut into tiles of 8 lines. In each tile, four
/// adjacent lanes share a line, and each of them holds `run` adjacent elements.
struct Fragment {
  Fragment(Role role, MatrixShape shape, Element of);

  uint32_t elements_per_lane() const { return lines * length / kWarpSize; }
  Place place(uint32_t lane, uint32_t index) const;

  Element element;
  uint32_t lines;
  uint32_t length;
  uint32_t run;
  uint32_t
      stacked_tiles;  ///< How many tiles follow each other across the lines before one follows along them.
};

/// The registers of operand `position`, which must hold `fragment`. `wmma` holds half-precision factors in 8
/// registers, several times over if `repeats`.
std::vector<Operand> fragment_inputs(Decoder& decoder, size_t position, const Fragment& fragment,
                                     bool repeats);
std::vector<Operand> fragment_results(Decoder& decoder, size_t position, const Fragment& fragment,
                                      bool repeats);

/// Takes `.sync` and `.aligned`, and waits for the warp. It is misuse if any of the 32 lanes is missing.
void emit_matrix_start(Decoder& decoder);
/// For a handler that reads other lanes' `values`, which start at input 1, and sets the shadow state of its
/// results itself.
IrInstruction& emit_across_lanes(Decoder& decoder, Handler handler, std::vector<Operand> results,
                                 std::vector<Operand> values);

/// `mma`, and `wmma` once its `.mma` is taken.
void decode_matrix_product(Decoder& decoder);

}  // namespace warpfuzz::emulator
