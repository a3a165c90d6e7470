#include <algorithm>
#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/tensor_core.hpp"

/// `mma` and `wmma.mma`, whose matrices are spread over the registers of a warp.
namespace warpfuzz::emulator {
namespace {

/// `Instruction::immediate` of a product.
struct Product {
  MatrixShape shape;
  Element d;
  Element a;
  Element b;
  Element c;

  /// Volta's form, in which each pair of quads has a product of its own.
  bool is_by_quads() const { return shape.k == 4 && a == Element::F16; }
};

/// `Instruction::mode` of a product.
struct Options {
  Rounding rounding;
  Arithmetic::Integers integers;
  bool a_by_columns;
  bool b_by_rows;
};

/// For a product by quads, the four matrices lie one after another, 32 lines in all.
Place place_in_quads(uint32_t lane, uint32_t index, bool across_lines, bool is_single) {
  const uint32_t first = lane / 4 % 4 * 8 + lane / 16 * 4;
  if (is_single) return {first + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  return across_lines ? Place{first + index, lane % 4} : Place{first + lane % 4, index};
}

/// One operand, as the whole warp holds it.
class HeldMatrix {
 public:
  /// Its elements are laid out in lines, or else with `across` in rows that cross the lines.
  HeldMatrix(const Instruction& in, Role role, Element element, bool across)
      : by_quads_(std::bit_cast<Product>(in.immediate).is_by_quads()),
        across_lines_(role == Role::A ? std::bit_cast<Options>(in.mode).a_by_columns
                                      : role == Role::B && std::bit_cast<Options>(in.mode).b_by_rows),
        fragment_(role, std::bit_cast<Product>(in.immediate).shape, element),
        bits_(bits_of(element)) {
    if (by_quads_) fragment_.lines *= 4;
    line_step_ = across ? 1 : fragment_.length;
    along_step_ = across ? fragment_.lines : 1;
  }

  uint32_t lines() const { return fragment_.lines; }
  uint32_t length() const { return fragment_.length; }
  uint32_t registers() const { return fragment_.elements_per_lane() * bits_ / std::max(bits_, 32U); }

  /// Calls `visit(register index, shift, each lane's position)` for each element that a lane holds.
  template <class Visit>
  void for_each_element(Visit visit) const {
    const uint32_t register_bits = std::max(bits_, 32U);
    Lanes<uint32_t> positions;
    for (uint32_t index = 0; index < fragment_.elements_per_lane(); ++index) {
      const Place first = by_quads_ ? Place{} : fragment_.place(0, index);
      for (uint32_t lane = 0; lane < kWarpSize; ++lane)
        positions[lane] = position({first.line + lane / 4, first.along + lane % 4 * fragment_.run});
      for (uint32_t lane = 0; lane < kWarpSize && by_quads_; ++lane)
        positions[lane] =
            position(place_in_quads(lane, index, across_lines_, fragment_.element == Element::F32));
      visit(index * bits_ >> std::countr_zero(register_bits), index * bits_ & (register_bits - 1), positions);
    }
  }

  void gather(const Warp& warp, const Operand* registers, double* elements) const {
    for_each_element([&](uint32_t index, uint32_t shift, const Lanes<uint32_t>& positions) {
      Lanes<double> values;
      if (fragment_.element == Element::F64) {
        std::memcpy(&values, warp.values<double>(registers[index]), sizeof values);
      } else {
        widen_elements(warp.values<uint32_t>(registers[index]), shift, fragment_.element, values);
      }
#pragma GCC unroll 8
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) elements[positions[lane]] = values[lane];
    });
  }

  void scatter(const Warp& warp, const Operand* registers, LaneMask lanes, const double* elements) const {
    for_each_element([&](uint32_t index, uint32_t shift, const Lanes<uint32_t>& positions) {
      Lanes<double> values;
#pragma GCC unroll 8
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = elements[positions[lane]];
      if (fragment_.element == Element::F64)
        return write_lanes(warp, registers[index], lanes, [&](uint32_t lane) { return values[lane]; });
      Lanes<uint32_t> bits;
      narrow_sums(values, fragment_.element, bits);
      const uint32_t* below = warp.values<uint32_t>(registers[index]);
      write_lanes(warp, registers[index], lanes,
                  [&](uint32_t lane) { return (below[lane] & ((1U << shift) - 1)) | bits[lane] << shift; });
    });
  }

  /// Gives for each element the load behind its unset bits, or null.
  std::vector<const Instruction*> unset_sources(const Warp& warp, const Operand* registers) const {
    std::vector<const Instruction*> sources(size_t{lines()} * length());
    for_each_element([&](uint32_t index, uint32_t shift, const Lanes<uint32_t>& positions) {
      for (const uint32_t lane : each_lane(warp.frame->shadow.marked(registers[index]))) {
        const Shadow shadow = warp.frame->shadow.get(registers[index], lane);
        if ((shadow.unset >> shift & low_bits(bits_)) != 0) sources[positions[lane]] = shadow.unset_from;
      }
    });
    return sources;
  }

 private:
  uint32_t position(Place place) const { return place.line * line_step_ + place.along * along_step_; }

  bool by_quads_;
  bool across_lines_;
  Fragment fragment_;
  uint32_t bits_;
  uint32_t line_step_;
  uint32_t along_step_;
};

/// The operands as hardware multiplies them, which for the widest shape is with A and B transposed and
/// swapped.
struct Operands {
  explicit Operands(const Instruction& in)
      : product(std::bit_cast<Product>(in.immediate)),
        swaps(product.shape.is_transposed()),
        left(in, swaps ? Role::B : Role::A, swaps ? product.b : product.a, false),
        right(in, swaps ? Role::A : Role::B, swaps ? product.a : product.b, true),
        addend(in, Role::Accumulator, product.c, false),
        sum(in, Role::Accumulator, product.d, false),
        left_registers(in.inputs + 1 + (swaps ? right.registers() : 0)),
        right_registers(in.inputs + 1 + (swaps ? 0 : left.registers())),
        addend_registers(in.inputs + 1 + left.registers() + right.registers()) {}

  Product product;
  bool swaps;
  HeldMatrix left;
  HeldMatrix right;
  HeldMatrix addend;
  HeldMatrix sum;
  const Operand* left_registers;
  const Operand* right_registers;
  const Operand* addend_registers;
};

/// A result depends on one line of each factor and one element of the accumulator, and on nothing else.
[[gnu::noinline]] void multiply_shadows(Warp& warp, const Instruction& in, LaneMask lanes,
                                        const Operands& of) {
  const std::vector<const Instruction*> left = of.left.unset_sources(warp, of.left_registers);
  const std::vector<const Instruction*> right = of.right.unset_sources(warp, of.right_registers);
  const std::vector<const Instruction*> addend = of.addend.unset_sources(warp, of.addend_registers);
  ShadowFile& shadows = warp.frame->shadow;
  for (const Operand& result : in.all_results()) shadows.clear(result, lanes);
  of.sum.for_each_element([&](uint32_t index, uint32_t shift, const Lanes<uint32_t>& positions) {
    for (const uint32_t lane : each_lane(lanes)) {
      const uint32_t row = positions[lane] / of.sum.length();
      const uint32_t column =
          positions[lane] % of.sum.length() + (of.product.is_by_quads() ? row / 8 * 8 : 0);
      const Instruction* source = addend[positions[lane]];
      for (uint32_t k = 0; k < of.left.length() && source == nullptr; ++k) {
        source = left[row * of.left.length() + k];
        if (source == nullptr) source = right[k * of.right.lines() + column];
      }
      if (source == nullptr) continue;
      const uint64_t unset = shadows.get(in.results[index], lane).unset | low_bits(bits_of(of.product.d))
                                                                              << shift;
      shadows.set(in.results[index], lane, {.unset = unset, .unset_from = source, .derived = true});
    }
  });
}

void multiply(Warp& warp, const Instruction& in, LaneMask lanes) {
  const Operands of(in);
  const Product& product = of.product;
  const auto options = std::bit_cast<Options>(in.mode);
  std::array<std::array<double, kLargestMatrix>, 3> elements;
  const MatrixView left{elements[0].data(), of.left.length()};
  const MatrixView right{elements[1].data(), of.right.lines()};
  const MatrixView sums{elements[2].data(), of.sum.length()};
  of.left.gather(warp, of.left_registers, left.elements);
  of.right.gather(warp, of.right_registers, right.elements);
  of.addend.gather(warp, of.addend_registers, sums.elements);

  Arithmetic arithmetic{of.swaps ? product.b : product.a,
                        of.swaps ? product.a : product.b,
                        product.c,
                        product.d,
                        options.rounding,
                        options.integers};
  // `wmma` multiplies tf32 in two halves, and rounds in between.
  const uint16_t depth = product.shape.k / (product.a == Element::TF32 && product.shape.n == 16 ? 2 : 1);
  const MatrixShape step{static_cast<uint8_t>(product.is_by_quads() ? 8 : of.sum.lines()),
                         static_cast<uint8_t>(of.sum.length()), depth};
  for (uint32_t k = 0; k < product.shape.k; k += depth, arithmetic.addend = product.d) {
    for (uint32_t row = 0; row < of.sum.lines(); row += step.m)
      multiply_add(left.from(row, k), right.from(k, row), sums.from(row, 0), step, arithmetic);
  }
  if (warp.frame->shadow.may_concern(in)) multiply_shadows(warp, in, lanes, of);
  of.sum.scatter(warp, in.results, lanes, sums.elements);
}

bool accumulates(Element sum, Element factor) {
  if (is_integer(factor)) return sum == Element::S32 && factor != Element::S32;
  if (factor == Element::F64) return sum == Element::F64;
  return sum == Element::F32 || sum == Element::F16;
}

/// `wmma.mma` names no factor types if they are half-precision.
Product take_product(Decoder& d) {
  Product product{take_shape(d), require_element(d), require_element(d), Element::F16, Element::F16};
  if (const std::optional<Element> b = take_element(d)) {
    product.b = *b;
    product.c = require_element(d);
  } else {
    std::swap(product.a, product.c);
  }
  if (bits_of(product.a) != bits_of(product.b) || !accumulates(product.d, product.a) ||
      !accumulates(product.d, product.b) || !accumulates(product.c, product.a)) {
    Decoder::unsupported("its type");
  }
  return product;
}

Options take_options(Decoder& d, const Product& product) {
  Options options{Rounding::NearestEven, Arithmetic::Wraps, d.require_one_of({"row", "col"}) == 1,
                  d.require_one_of({"row", "col"}) == 0};
  if (product.a == Element::F64)
    options.rounding = static_cast<Rounding>(d.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0));
  if (product.d == Element::S32 && d.take("satfinite")) options.integers = Arithmetic::Saturates;
  if (product.a == Element::B1 && d.take("popc") && d.require_one_of({"and", "xor"}) == 1)
    options.integers = Arithmetic::CountsDifferences;
  return options;
}

}  // namespace

void decode_matrix_product(Decoder& d) {
  const Product product = take_product(d);
  const Options options = take_options(d, product);
  const bool repeats = d.opcode() == "wmma" && product.a == Element::F16;
  if (product.is_by_quads() && (product.shape.m != 8 || product.shape.n != 8))
    Decoder::unsupported("its shape");
  // Four products of 8 by 8 take as many registers as one of 16 by 16, with twice the depth.
  const MatrixShape held = product.is_by_quads() ? MatrixShape{16, 16, 8} : product.shape;
  emit_matrix_start(d);
  std::vector<Operand> values = fragment_inputs(d, 1, {Role::A, held, product.a}, repeats);
  std::ranges::copy(fragment_inputs(d, 2, {Role::B, held, product.b}, repeats), std::back_inserter(values));
  std::ranges::copy(fragment_inputs(d, 3, {Role::Accumulator, held, product.c}, false),
                    std::back_inserter(values));
  emit_across_lanes(d, vectorised<multiply>(),
                    fragment_results(d, 0, {Role::Accumulator, held, product.d}, false), values)
      .immediate(std::bit_cast<uint64_t>(product))
      .mode(std::bit_cast<uint32_t>(options));
}

}  // namespace warpfuzz::emulator
