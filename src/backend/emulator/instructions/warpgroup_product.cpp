#include <fmt/core.h>

#include <array>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/tensor_core.hpp"
#include "backend/emulator/instructions/warpgroup_factor.hpp"

/// `wgmma.mma_async`. Input 1 says whether it accumulates, and input 2 is the descriptor of B. Then comes A,
/// as a descriptor or as four registers, and then the accumulator.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

constexpr uint32_t kRowsOfWarp = 16;
/// The columns are computed so many at a time.
constexpr uint32_t kPanel = kWarpSize;
constexpr uint32_t kDeepestStep = 32;

/// This is the `Instruction::immediate`.
struct WarpgroupProduct {
  uint16_t columns;
  Element sum;
  Element a;
  Element b;
  Arithmetic::Integers integers;
  bool negates : 1;
  bool transposes_a : 1;
  bool transposes_b : 1;
  bool takes_a_from_registers : 1;
  uint8_t unused_bits : 4;
  uint8_t unused;

  uint32_t elements_in_register() const { return 32 / bits_of(sum); }
};

/// A lane holds four elements of every 8 columns: two neighbours in one row, and the two that lie 8 rows
/// below.
Place place_in_accumulator(uint32_t lane, uint32_t element) {
  return {lane / 4 + element / 2 % 2 * 8, element / 4 * 8 + lane % 4 * 2 + element % 2};
}

/// Widens elements `first_k` and on of 32 lines, and gives them to `take(k from there, values)`.
template <class Take>
void widen_lines(const WarpgroupFactor& factor, Element element, uint32_t first_line, uint32_t first_k,
                 uint32_t depth, Take take) {
  for (uint32_t k = 0; k < depth; ++k) {
    const uint32_t bit = (first_k + k) * bits_of(element);
    Lanes<double> values;
    widen_elements(&factor.words[bit / 32][first_line], bit % 32, element, values);
    take(k, values);
  }
}

/// A result depends on one line of each factor and one element of the accumulator, and on nothing else.
[[gnu::noinline]] void follow_unset_elements(Warp& warp, const Instruction& in, LaneMask lanes,
                                             const WarpgroupFactor& a, const WarpgroupFactor& b,
                                             bool accumulates) {
  const auto product = std::bit_cast<WarpgroupProduct>(in.immediate);
  const uint32_t each = product.elements_in_register();
  ShadowFile& shadows = warp.frame->shadow;
  for (uint32_t index = 0; index < in.result_count; ++index) {
    const Operand& addend = in.inputs[in.input_count - in.result_count + index];
    if (a.unset.empty() && b.unset.empty() &&
        (shadows.marked(addend) | shadows.marked(in.results[index])) == 0)
      continue;
    for (const uint32_t lane : each_lane(lanes)) {
      const Shadow old = accumulates ? shadows.get(addend, lane) : Shadow{};
      Shadow result;
      for (uint32_t part = 0; part < each; ++part) {
        const Place place = place_in_accumulator(lane, index * each + part);
        const uint64_t bits = low_bits(bits_of(product.sum)) << part * bits_of(product.sum);
        const Shadow cause = (old.unset & bits) != 0             ? old
                             : a.unset_in(place.line).unset != 0 ? a.unset_in(place.line)
                                                                 : b.unset_in(place.along);
        if (cause.unset != 0) result = {result.unset | bits, cause.unset_from, cause.unset_in, true};
      }
      shadows.set(in.results[index], lane, result);
    }
  }
}

class Panel {
 public:
  Panel(const Warp& warp, const Instruction& in, uint32_t first_column)
      : warp_(warp),
        in_(in),
        product_(std::bit_cast<WarpgroupProduct>(in.immediate)),
        first_column_(first_column),
        width_(std::min(kPanel, product_.columns - first_column)) {}

  void gather() {
    for_each_element([&](uint32_t index, uint32_t shift, double* first) {
      Lanes<double> values;
      widen_elements(warp_.values<uint32_t>(in_.inputs[in_.input_count - in_.result_count + index]), shift,
                     product_.sum, values);
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) first[offset_of(lane)] = values[lane];
    });
  }

  void add_product(const WarpgroupFactor& a, const WarpgroupFactor& b) {
    const uint32_t depth = WarpgroupFactor::kWordsInLine * 32 / bits_of(product_.a);
    const auto step = static_cast<uint16_t>(std::min(depth, kDeepestStep));
    Arithmetic arithmetic{product_.a,       product_.b, product_.sum, product_.sum, Rounding::NearestEven,
                          product_.integers};
    if (product_.a == Element::E4M3 || product_.a == Element::E5M2)
      arithmetic.fraction_bits = Arithmetic::kFractionBitsOfFp8;
    std::array<double, size_t{kRowsOfWarp} * kDeepestStep> left;
    std::array<Lanes<double>, kDeepestStep> right;
    for (uint32_t first_k = 0; first_k < depth; first_k += step) {
      widen_lines(a, product_.a, 0, first_k, step, [&](uint32_t k, const Lanes<double>& values) {
        for (uint32_t row = 0; row < kRowsOfWarp; ++row)
          left[row * kDeepestStep + k] = product_.negates ? -values[row] : values[row];
      });
      widen_lines(b, product_.b, first_column_, first_k, step,
                  [&](uint32_t k, const Lanes<double>& values) { right[k] = values; });
      multiply_add({left.data(), kDeepestStep}, {right.front().data(), kPanel}, {sums_.data(), kPanel},
                   {kRowsOfWarp, static_cast<uint8_t>(width_), step}, arithmetic);
    }
  }

  void scatter(LaneMask lanes) {
    for_each_element([&](uint32_t index, uint32_t shift, const double* first) {
      Lanes<double> values;
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = first[offset_of(lane)];
      Lanes<uint32_t> bits;
      narrow_sums(values, product_.sum, bits);
      const uint32_t* below = warp_.values<uint32_t>(in_.results[index]);
      write_lanes(warp_, in_.results[index], lanes,
                  [&](uint32_t lane) { return (below[lane] & ((1U << shift) - 1)) | bits[lane] << shift; });
    });
  }

 private:
  static uint32_t offset_of(uint32_t lane) { return lane / 4 * kPanel + lane % 4 * 2; }

  /// Calls `visit(register index, shift, place of lane 0's sum)` for each element that a lane holds.
  template <class Visit>
  void for_each_element(Visit visit) {
    const uint32_t each = product_.elements_in_register();
    for (uint32_t element = 0; element < width_ / 2; ++element) {
      const Place place = place_in_accumulator(0, element);
      visit((first_column_ / 2 + element) / each, element % each * bits_of(product_.sum),
            &sums_[place.line * kPanel + place.along]);
    }
  }

  const Warp& warp_;
  const Instruction& in_;
  WarpgroupProduct product_;
  uint32_t first_column_;
  uint32_t width_;
  std::array<double, size_t{kRowsOfWarp} * kPanel> sums_{};
};

void multiply_rows(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto product = std::bit_cast<WarpgroupProduct>(in.immediate);
  const uint32_t lead = first_lane(lanes);
  const bool accumulates = has_lane(warp.predicate(in.inputs[1]), lead);
  const hooks::Completion completion =
      hooks::on_product_issued(warp, in, in.all_inputs().subspan(2, product.takes_a_from_registers ? 1 : 2));
  // Whole panels are widened, so the lines beyond the last must hold something too.
  WarpgroupFactor a;
  WarpgroupFactor b;
  for (auto& word : a.words) std::fill_n(word.begin(), kPanel, 0);
  for (auto& word : b.words)
    std::fill(word.begin() + product.columns, word.begin() + round_up(product.columns, kPanel), 0);
  if (product.takes_a_from_registers) {
    a.read_registers(warp, in.all_inputs().subspan(3, 4));
  } else {
    a.read_shared(warp, in, warp.value(in.inputs[3], lead), warp.index % kWarpsInGroup * kRowsOfWarp,
                  kRowsOfWarp, product.transposes_a, completion);
  }
  b.read_shared(warp, in, warp.value(in.inputs[2], lead), 0, product.columns, product.transposes_b,
                completion);
  if (!a.unset.empty() || !b.unset.empty() || warp.frame->shadow.may_concern(in))
    follow_unset_elements(warp, in, lanes, a, b, accumulates);
  for (uint32_t first_column = 0; first_column < product.columns; first_column += kPanel) {
    Panel panel(warp, in, first_column);
    if (accumulates) panel.gather();
    panel.add_product(a, b);
    panel.scatter(lanes);
  }
}

/// It only shows the checkers that its inputs decide something.
void consider(Warp& /*warp*/, const Instruction& /*in*/, LaneMask /*lanes*/) {}

WarpgroupProduct take_warpgroup_product(Decoder& d) {
  const std::string_view shape = d.take_prefixed("m64n").value_or("");
  WarpgroupProduct product{0, require_element(d), require_element(d), require_element(d), Arithmetic::Wraps};
  const uint32_t bits = bits_of(product.a);
  const bool is_sum = product.sum == Element::F32 || product.sum == Element::F16;
  if (bits != bits_of(product.b) || bits == 4 || bits == 64 ||
      is_integer(product.a) != is_integer(product.b) ||
      (is_integer(product.a) ? product.sum != Element::S32 : !is_sum))
    Decoder::unsupported("its type");
  for (uint32_t columns = 8; columns <= WarpgroupFactor::kMostLines; columns += 8) {
    if (shape == fmt::format("m64n{}k{}", columns, WarpgroupFactor::kWordsInLine * 32 / bits))
      product.columns = columns;
  }
  if (product.columns == 0) Decoder::unsupported("its shape");
  if (bits == 8 && is_integer(product.a) && d.take("satfinite")) product.integers = Arithmetic::Saturates;
  if (bits == 1 && !(d.take("and") && d.take("popc"))) Decoder::unsupported();
  product.takes_a_from_registers = d.elements(1).size() == 4;
  if (!is_integer(product.a)) product.negates = (d.literal(4) < 0) != (d.literal(5) < 0);
  if (bits == 16) {
    product.transposes_a = !product.takes_a_from_registers && d.literal(6) != 0;
    product.transposes_b = d.literal(product.takes_a_from_registers ? 6 : 7) != 0;
  }
  return product;
}

}  // namespace

void decode_mma_async(Decoder& d) {
  if (d.has("sp")) Decoder::unsupported("its sparse factor");
  const WarpgroupProduct product = take_warpgroup_product(d);
  std::vector<Operand> values = {d.input(3, Type::Pred), d.input(2, Type::B64)};
  if (!product.takes_a_from_registers) values.push_back(d.input(1, Type::B64));
  d.emit(consider, {}, values).flow(Flow::Originates);
  if (product.takes_a_from_registers)
    std::ranges::copy(d.input_list(1, Type::B32), std::back_inserter(values));
  const std::vector<Operand> results = d.result_list(0, Type::B32);
  if (results.size() * product.elements_in_register() * 2 != product.columns)
    Decoder::unsupported("its operands");
  std::ranges::copy(d.input_list(0, Type::B32), std::back_inserter(values));
  emit_across_lanes(d, vectorised<multiply_rows>(), results, values)
      .immediate(std::bit_cast<uint64_t>(product))
      .instruction.memory = {
      .bytes = kChunkBytes, .space = ptx::Space::Shared, .agent = Agent::Product, .reads = true};
}

}  // namespace warpfuzz::emulator
