#include "backend/emulator/instructions/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kTileLines = 8;
constexpr uint32_t kLanesPerLine = kWarpSize / kTileLines;
constexpr size_t kRepeatedRegisters = 8;

size_t registers_of(const Fragment& fragment) {
  return fragment.elements_per_lane() * bits_of(fragment.element) /
         (8 * ptx::size_of(register_type(fragment.element)));
}

void require_registers(size_t given, const Fragment& fragment, bool repeats) {
  if (fragment.length % (kLanesPerLine * fragment.run) != 0 || registers_of(fragment) > kRepeatedRegisters)
    Decoder::unsupported("its shape");
  if (given != (repeats ? kRepeatedRegisters : registers_of(fragment))) Decoder::unsupported("its operands");
}

}  // namespace

uint32_t bits_of(Element element) {
  constexpr std::array<uint8_t, 13> kBits = {16, 16, 32, 32, 64, 8, 8, 32, 8, 8, 4, 4, 1};
  return kBits.at(static_cast<size_t>(element));
}

ptx::Type register_type(Element element) {
  return element == Element::F64 ? ptx::Type::F64 : element == Element::F32 ? ptx::Type::F32 : ptx::Type::B32;
}

std::optional<Element> take_element(Decoder& d) {
  const std::optional<uint32_t> index = d.take_one_of(
      {"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"});
  return index ? std::optional(static_cast<Element>(*index)) : std::nullopt;
}

Element require_element(Decoder& d) {
  const std::optional<Element> element = take_element(d);
  if (!element) Decoder::unsupported("its type");
  return *element;
}

MatrixShape take_shape(Decoder& d) {
  constexpr auto kFaces =
      std::to_array<MatrixShape>({{8, 8, 0}, {16, 8, 0}, {16, 16, 0}, {32, 8, 0}, {8, 32, 0}});
  const std::string_view name = d.take_prefixed("m").value_or("");
  for (MatrixShape shape : kFaces) {
    for (shape.k = 4; shape.k <= 256; shape.k *= 2) {
      if (name == fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k)) return shape;
    }
  }
  Decoder::unsupported("its shape");
}

Fragment::Fragment(Role role, MatrixShape shape, Element of) : element(of) {
  const bool accumulates = role == Role::Accumulator;
  const bool by_columns = accumulates ? shape.is_transposed() : role == Role::B;
  lines = by_columns ? shape.n : shape.m;
  length = !accumulates ? shape.k : by_columns ? shape.m : shape.n;
  run = accumulates ? 2 : std::max(32 / bits_of(of), 1U);
  stacked_tiles = lines > kTileLines && by_columns == shape.is_transposed() ? 2 : 1;
}

Place Fragment::place(uint32_t lane, uint32_t index) const {
  const uint32_t tile = index / run;
  const uint32_t tiles_along = length / (kLanesPerLine * run);
  const uint32_t across = tile % stacked_tiles + tile / (stacked_tiles * tiles_along) * stacked_tiles;
  const uint32_t along = tile / stacked_tiles % tiles_along;
  return {across * kTileLines + lane / kLanesPerLine,
          (along * kLanesPerLine + lane % kLanesPerLine) * run + index % run};
}

std::vector<Operand> fragment_inputs(Decoder& d, size_t position, const Fragment& fragment, bool repeats) {
  std::vector<Operand> inputs = d.input_list(position, register_type(fragment.element));
  require_registers(inputs.size(), fragment, repeats);
  inputs.resize(registers_of(fragment));
  return inputs;
}

std::vector<Operand> fragment_results(Decoder& d, size_t position, const Fragment& fragment, bool repeats) {
  std::vector<Operand> results = d.result_list(position, register_type(fragment.element));
  require_registers(results.size(), fragment, repeats);
  return results;
}

void emit_matrix_start(Decoder& d) {
  d.require_one_of({"sync"});
  d.take("aligned");
  emit_convergence(d);
  d.emit(hooks::on_matrix_instruction, {}, {});
}

// To the checkers this is a store with a constant address: the values have an effect, but may be unset.
IrInstruction& emit_across_lanes(Decoder& d, Handler handler, std::vector<Operand> results,
                                 std::vector<Operand> values) {
  values.insert(values.begin(), kTrue);
  return d.emit(handler, std::move(results), std::move(values)).flow(Flow::Stores);
}

}  // namespace warpfuzz::emulator
