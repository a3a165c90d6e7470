#include <algorithm>
#include <array>
#include <cfenv>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/matrix.hpp"

/// D = A * B + C on the tensor cores, rounded as Hopper's do.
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
  enum : uint8_t { Wraps, Saturates, CountsDifferences } integers;
  bool a_by_columns;
  bool b_by_rows;
};

/// For a product by quads, the four matrices lie one after another, 32 lines in all.
Place place_in_quads(uint32_t lane, uint32_t index, bool across_lines, bool is_single) {
  const uint32_t first = lane / 4 % 4 * 8 + lane / 16 * 4;
  if (is_single) return {first + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
  return across_lines ? Place{first + index, lane % 4} : Place{first + lane % 4, index};
}

FloatFormat format_of(Element element) {
  switch (element) {
    case Element::F16: return emulator::format_of(ptx::Type::F16);
    case Element::BF16: return emulator::format_of(ptx::Type::BF16);
    case Element::TF32: return emulator::format_of(ptx::Type::TF32);
    case Element::E4M3: return kE4M3;
    case Element::E5M2: return kE5M2;
    default: return emulator::format_of(ptx::Type::F32);
  }
}

struct Entry {
  double value;
  double scale;  ///< The power of two that a float's exponent field stands for; zero for zero.
};

Entry entry_of(uint64_t bits, Element element) {
  if (element == Element::F64) return {std::bit_cast<double>(bits), 0};
  if (is_integer(element)) {
    const bool is_signed = element == Element::S32 || element == Element::S8 || element == Element::S4;
    const uint64_t sign = is_signed ? bits & uint64_t{1} << (bits_of(element) - 1) : 0;
    return {static_cast<double>(static_cast<int64_t>(bits - 2 * sign)), 0};
  }
  const FloatFormat format = format_of(element);
  const auto word = static_cast<uint32_t>(element == Element::TF32 ? bits >> 13 : bits);
  const double value = element == Element::E4M3 ? widen_e4m3(word) : widen(word, format);
  const uint32_t exponent = std::max(word & format.infinity(), 1U << format.fraction_bits);
  return {value, value == 0 ? 0 : element == Element::E4M3 ? widen_e4m3(exponent) : widen(exponent, format)};
}

/// One operand, gathered from the whole warp.
class Matrix {
 public:
  Matrix(const Instruction& in, Role role, Element element)
      : by_quads_(std::bit_cast<Product>(in.immediate).is_by_quads()),
        across_lines_(role == Role::A ? std::bit_cast<Options>(in.mode).a_by_columns
                                      : role == Role::B && std::bit_cast<Options>(in.mode).b_by_rows),
        fragment_(role, std::bit_cast<Product>(in.immediate).shape, element),
        bits_(bits_of(element)) {
    if (by_quads_) fragment_.lines *= 4;
  }

  /// Calls `visit(lane, place, register_index, shift)` for each element.
  template <class Visit>
  void for_each_element(Visit visit) const {
    const uint32_t register_bits = std::max(bits_, 32U);
    for (uint32_t index = 0; index < fragment_.elements_per_lane(); ++index) {
      const Place first = by_quads_ ? Place{} : fragment_.place(0, index);
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
        visit(lane,
              by_quads_ ? place_in_quads(lane, index, across_lines_, fragment_.element == Element::F32)
                        : Place{first.line + lane / 4, first.along + lane % 4 * fragment_.run},
              index * bits_ / register_bits, index * bits_ % register_bits);
      }
    }
  }

  /// Returns the operands after its own.
  const Operand* gather(const Warp& warp, const Operand* registers, bool with_shadows) {
    entries_.resize(size_t{fragment_.lines} * fragment_.length);
    unset_from_.resize(with_shadows ? entries_.size() : 0);
    for_each_element([&](uint32_t lane, Place place, uint32_t index, uint32_t shift) {
      entries_[position(place)] =
          entry_of(warp.value(registers[index], lane) >> shift & low_bits(bits_), fragment_.element);
      if (!with_shadows) return;
      const Shadow shadow = warp.frame->shadow.get(registers[index], lane);
      if ((shadow.unset >> shift & low_bits(bits_)) != 0) unset_from_[position(place)] = shadow.unset_from;
    });
    return registers + fragment_.elements_per_lane() * bits_ / std::max(bits_, 32U);
  }

  std::span<const Entry> line(uint32_t index) const {
    return {&entries_[position({index, 0})], fragment_.length};
  }
  const Instruction* unset_from(Place place) const { return unset_from_[position(place)]; }

 private:
  size_t position(Place place) const { return size_t{place.line} * fragment_.length + place.along; }

  bool by_quads_;
  bool across_lines_;
  Fragment fragment_;
  uint32_t bits_;
  std::vector<Entry> entries_;
  std::vector<const Instruction*> unset_from_;
};

using Line = std::span<const Entry>;

uint64_t integer_dot(Line a, Line b, Entry c, const Options& options) {
  double sum = c.value;
  const bool counts = options.integers == Options::CountsDifferences;
  for (size_t k = 0; k < a.size(); ++k)
    sum += counts ? std::abs(a[k].value - b[k].value) : a[k].value * b[k].value;
  if (options.integers == Options::Saturates) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
  return static_cast<uint32_t>(static_cast<int64_t>(sum));
}

[[gnu::noinline]] uint64_t fused_dot(Line a, Line b, Entry c) {
  for (size_t k = 0; k < a.size(); ++k) c.value = std::fma(a[k].value, b[k].value, c.value);
  return std::bit_cast<uint64_t>(c.value);
}

uint64_t double_dot(Line a, Line b, Entry c, Rounding rounding) {
  if (rounding == Rounding::NearestEven) return fused_dot(a, b, c);
  std::fesetround(rounding == Rounding::TowardZero ? FE_TOWARDZERO
                  : rounding == Rounding::Down     ? FE_DOWNWARD
                                                   : FE_UPWARD);
  const uint64_t sum = fused_dot(a, b, c);
  std::fesetround(FE_TONEAREST);
  return sum;
}

/// The products are exact. All terms are cut off 25 bits below the largest exponent, and then added exactly.
double aligned_sum(Line a, Line b, Entry c) {
  double plain = c.value;
  double largest = c.scale;
  for (size_t k = 0; k < a.size(); ++k) {
    plain += a[k].value * b[k].value;
    largest = std::max(largest, a[k].scale * b[k].scale);
  }
  if (!std::isfinite(plain)) return plain;
  if (largest == 0) return 0;
  const double per_unit = 0x1p25 / largest;
  auto units = static_cast<int64_t>(c.value * per_unit);
  for (size_t k = 0; k < a.size(); ++k) units += static_cast<int64_t>(a[k].value * b[k].value * per_unit);
  return static_cast<double>(units) / per_unit;
}

uint64_t dot(Line a, Line b, Entry c, Element result, const Options& options) {
  if (result == Element::S32) return integer_dot(a, b, c, options);
  if (result == Element::F64) return double_dot(a, b, c, options.rounding);
  const double sum = aligned_sum(a, b, c);
  const bool truncates = result == Element::F32 && std::abs(sum) < 0x1p128;
  return narrow(sum, format_of(result), truncates ? Rounding::TowardZero : Rounding::NearestEven);
}

/// `wmma` multiplies tf32 in two halves, and rounds in between.
uint64_t dot_in_steps(Line a, Line b, Entry c, const Product& product, const Options& options) {
  const size_t first = product.a == Element::TF32 && product.shape.n == 16 ? a.size() / 2 : 0;
  if (first != 0) c = entry_of(dot(a.first(first), b.first(first), c, product.d, options), product.d);
  return dot(a.subspan(first), b.subspan(first), c, product.d, options);
}

/// A result depends on one line of each factor and one element of the accumulator, and on nothing else.
const Instruction* unset_source(const Matrix& left, const Matrix& right, const Matrix& c, Place place,
                                uint32_t right_line) {
  const Instruction* source = c.unset_from(place);
  for (uint32_t k = 0; k < left.line(0).size() && source == nullptr; ++k) {
    source = left.unset_from({place.line, k});
    if (source == nullptr) source = right.unset_from({right_line, k});
  }
  return source;
}

void multiply(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto product = std::bit_cast<Product>(in.immediate);
  const bool marked = any_input_is_marked(warp, in);
  Matrix a(in, Role::A, product.a);
  Matrix b(in, Role::B, product.b);
  Matrix c(in, Role::Accumulator, product.c);
  c.gather(warp, b.gather(warp, a.gather(warp, in.inputs + 1, marked), marked), marked);
  const Matrix& left = product.shape.is_transposed() ? b : a;
  const Matrix& right = product.shape.is_transposed() ? a : b;
  ShadowFile& shadows = warp.frame->shadow;
  for (const Operand& result : in.all_results()) shadows.clear(result, lanes);
  Matrix(in, Role::Accumulator, product.d)
      .for_each_element([&](uint32_t lane, Place place, uint32_t index, uint32_t shift) {
        if (!has_lane(lanes, lane)) return;
        const Operand& result = in.results[index];
        const uint32_t right_line = place.along + (product.is_by_quads() ? place.line / 8 * 8 : 0);
        const uint64_t bits =
            dot_in_steps(left.line(place.line), right.line(right_line), c.line(place.line)[place.along],
                         product, std::bit_cast<Options>(in.mode));
        warp.set_value(result, lane, (warp.value(result, lane) & low_bits(shift)) | bits << shift);
        if (const Instruction* source = marked ? unset_source(left, right, c, place, right_line) : nullptr) {
          shadows.set(result, lane,
                      {.unset = shadows.get(result, lane).unset | low_bits(bits_of(product.d)) << shift,
                       .unset_from = source,
                       .derived = true});
        }
      });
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
  Options options{Rounding::NearestEven, Options::Wraps, d.require_one_of({"row", "col"}) == 1,
                  d.require_one_of({"row", "col"}) == 0};
  if (product.a == Element::F64)
    options.rounding = static_cast<Rounding>(d.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0));
  if (product.d == Element::S32 && d.take("satfinite")) options.integers = Options::Saturates;
  if (product.a == Element::B1 && d.take("popc") && d.require_one_of({"and", "xor"}) == 1)
    options.integers = Options::CountsDifferences;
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
  emit_across_lanes(d, multiply, fragment_results(d, 0, {Role::Accumulator, held, product.d}, false), values)
      .immediate(std::bit_cast<uint64_t>(product))
      .mode(std::bit_cast<uint32_t>(options));
}

}  // namespace warpfuzz::emulator
