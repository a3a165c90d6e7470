#include <array>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/matrix.hpp"
#include "backend/emulator/instructions/memory_modifiers.hpp"
#include "backend/emulator/instructions/transfers.hpp"

/// Moving matrices between memory and a warp's registers. Each is a sequence of ordinary accesses, which the
/// checkers see as such, and a rearrangement of registers.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

/// The warp accesses memory as one, and a program cannot know which lane touches which element. So the access
/// is ordered with all that the warp's lanes do before and after it.
void order_lanes(Warp& warp, const Instruction& /*in*/, LaneMask lanes) {
  hooks::on_lanes_synchronised(warp, lanes);
}

/// What each lane accesses in one step of `wmma.load` or `wmma.store`.
struct Piece {
  uint8_t line;  ///< This and `along` are lane 0's.
  uint8_t along;
  uint8_t run;
  uint8_t element_bits : 7;
  uint8_t lines_are_contiguous : 1;
};

/// The last input is the stride, in elements.
template <void (*Transfer)(Access&)>
void transfer_piece(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto piece = std::bit_cast<Piece>(in.mode);
  const uint32_t* strides = warp.values<uint32_t>(in.all_inputs().back());
  const int bit_shift = std::countr_zero(piece.element_bits);
  Lanes<uint64_t> addresses;
  const auto locate = [&](const auto* bases) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t line = piece.line + lane / 4;
      const uint32_t along = piece.along + lane % 4 * piece.run;
      const uint32_t outer = piece.lines_are_contiguous != 0 ? line : along;
      const uint64_t index = uint64_t{outer} * strides[lane] + (line ^ along ^ outer);
      addresses[lane] =
          in_generic_space(in.memory.space, bases[lane] + in.immediate + (index << bit_shift) / 8);
    }
  };
  const Operand& base = in.inputs[0];
  base.is_wide() ? locate(warp.values<uint64_t>(base)) : locate(warp.values<uint32_t>(base));
  if (piece.line == 0 && piece.along == 0) {
    // CUDA asks for 32 bytes, but tiles with rows padded by 16 bytes are common.
    MemoryUse start = in.memory;
    start.bytes = 16;
    start.spare_bytes = start.bytes - 1;
    Access(warp, in, start, addresses, lanes & kLaneBit[0]).next();
  }
  Access access(warp, in, in.memory, addresses, lanes);
  Transfer(access);
}

/// A fragment in memory, cut into pieces: whole registers where their elements are adjacent, else elements.
class StoredFragment {
 public:
  StoredFragment(Decoder& d, Role role, MatrixShape shape)
      : d_(d),
        fragment_(role, shape, require_element(d)),
        space_(d.take_space()),
        contiguous_(d.require_one_of({"row", "col"}) ==
                    (role == Role::B || (role == Role::Accumulator && shape.is_transposed()) ? 1 : 0)),
        stride_(d.operand_count() > 2
                    ? d.input(2, Type::U32)
                    : d.constant(contiguous_ ? fragment_.length : fragment_.lines, Type::U32)) {
    const uint32_t bits = bits_of(fragment_.element);
    if (bits < 8 && !contiguous_) Decoder::unsupported("its layout");
    piece_bits_ = contiguous_ ? std::max(bits, 32U) : bits;
  }

  void emit_load(bool repeats) {
    const std::vector<Operand> registers = fragment_results(d_, 0, fragment_, repeats);
    std::vector<std::vector<Operand>> loaded;
    for (uint32_t index = 0; index < fragment_.elements_per_lane();) {
      for (const Operand& piece : loaded.emplace_back(pieces_of_register())) {
        emit_access(d_, vectorised<transfer_piece<load_registers>>(),
                    {.bytes = piece.bytes, .space = space_, .reads = true}, 1, {piece}, {stride_})
            .mode(next_piece(index));
      }
    }
    for (size_t i = 0; i < registers.size(); ++i) emit_pack(d_, registers[i], loaded[i % loaded.size()]);
  }

  void emit_store() {
    uint32_t index = 0;
    for (const Operand& whole : fragment_inputs(d_, 1, fragment_, false)) {
      const std::vector<Operand> pieces = piece_bits_ < 32 ? pieces_of_register() : std::vector{whole};
      if (pieces.size() > 1) emit_unpack(d_, pieces, whole);
      for (const Operand& piece : pieces) {
        emit_access(d_, vectorised<transfer_piece<store_registers>>(),
                    {.bytes = piece.bytes, .space = space_, .writes = true}, 0, {}, {piece, stride_})
            .mode(next_piece(index));
      }
    }
  }

 private:
  std::vector<Operand> pieces_of_register() {
    std::vector<Operand> pieces;
    for (uint32_t bit = 0; bit < 32; bit += piece_bits_)
      pieces.push_back(d_.context().temporary(piece_bits_ / 8));
    return pieces;
  }

  /// The piece that starts with element `index`, which moves on past it.
  uint32_t next_piece(uint32_t& index) const {
    const Place place = fragment_.place(0, index);
    const uint32_t bits = bits_of(fragment_.element);
    index += piece_bits_ / bits;
    return std::bit_cast<uint32_t>(Piece{static_cast<uint8_t>(place.line), static_cast<uint8_t>(place.along),
                                         static_cast<uint8_t>(fragment_.run), static_cast<uint8_t>(bits),
                                         static_cast<uint8_t>(contiguous_)});
  }

  Decoder& d_;
  Fragment fragment_;
  ptx::Space space_;
  bool contiguous_;
  Operand stride_;
  uint32_t piece_bits_ = 0;
};

void decode_wmma(Decoder& d) {
  const uint32_t operation = d.require_one_of({"load", "store", "mma"});
  if (operation == 2) return decode_matrix_product(d);
  const auto role = static_cast<Role>(d.require_one_of({"a", "b", operation == 0 ? "c" : "d"}));
  const bool repeats = role != Role::Accumulator && d.peek_type() == Type::F16;
  emit_matrix_start(d);
  d.emit(order_lanes, {}, {});
  StoredFragment stored(d, role, take_shape(d));
  operation == 0 ? stored.emit_load(repeats) : stored.emit_store();
  d.emit(order_lanes, {}, {});
}

/// Where an element of an 8-by-8 matrix of 16-bit values is held.
struct Holder {
  uint32_t lane;
  uint32_t index;
  uint32_t shift;
};
using Arrangement = Holder (*)(uint32_t matrix, uint32_t row, uint32_t column);

/// A whole row in four registers of the lane that gives its address.
constexpr Holder as_rows(uint32_t matrix, uint32_t row, uint32_t column) {
  return {8 * matrix + row, column / 2, 16 * (column % 2)};
}
constexpr Holder as_fragment(uint32_t matrix, uint32_t row, uint32_t column) {
  return {4 * row + column / 2, matrix, 16 * (column % 2)};
}
constexpr Holder as_transposed(uint32_t matrix, uint32_t row, uint32_t column) {
  return as_fragment(matrix, column, row);
}

template <Arrangement From, Arrangement To, class Move>
constexpr void for_each_element(uint32_t matrices, Move move) {
  for (uint32_t i = 0; i < 64 * matrices; ++i)
    move(From(i / 64, i / 8 % 8, i % 8), To(i / 64, i / 8 % 8, i % 8));
}

template <Arrangement From, Arrangement To>
[[gnu::noinline]] void rearrange_shadows(Warp& warp, const Instruction& in, LaneMask lanes) {
  std::array<std::array<Shadow, kWarpSize>, 4> moved;
  for_each_element<From, To>(in.mode, [&](Holder from, Holder to) {
    const Shadow source = warp.frame->shadow.get(in.inputs[1 + from.index], from.lane);
    const uint64_t unset = source.unset >> from.shift & 0xffff;
    Shadow& target = moved[to.index][to.lane];
    if (unset != 0)
      target = {.unset = target.unset | unset << to.shift,
                .unset_from = source.unset_from,
                .unset_in = source.unset_in,
                .derived = target.derived || source.derived};
  });
  for (uint32_t i = 0; i < in.result_count; ++i) {
    for (const uint32_t lane : each_lane(lanes)) warp.frame->shadow.set(in.results[i], lane, moved[i][lane]);
  }
}

/// `mode` is the number of matrices, here and below.
template <Arrangement From, Arrangement To>
void rearrange(Warp& warp, const Instruction& in, LaneMask lanes) {
  constexpr uint32_t kElements = 4 * 64;
  using Halves = std::array<uint16_t, kElements>;
  constexpr auto kPosition = [](Holder holder) {
    return (holder.index * kWarpSize + holder.lane) * 2 + holder.shift / 16;
  };
  static constexpr Halves kSources = [&] {
    Halves sources{};
    for_each_element<From, To>(4, [&](Holder from, Holder to) { sources[kPosition(to)] = kPosition(from); });
    return sources;
  }();
  std::array<Lanes<uint32_t>, 4> given{};
  for (uint32_t i = 1; i < in.input_count; ++i)
    copy_register(given[i - 1].data(), warp.values<uint32_t>(in.inputs[i]));
  const auto halves = std::bit_cast<Halves>(given);
  for (uint32_t i = 0; i < in.result_count; ++i) {
    const uint16_t* sources = &kSources[size_t{i} * 2 * kWarpSize];
    write_lanes(warp, in.results[i], lanes, [&](size_t lane) {
      return uint32_t{halves[sources[2 * lane]]} | uint32_t{halves[sources[2 * lane + 1]]} << 16;
    });
  }
  if (warp.frame->shadow.may_concern(in)) rearrange_shadows<From, To>(warp, in, lanes);
}

template <void (*Transfer)(Access&)>
void transfer_rows(Warp& warp, const Instruction& in, LaneMask lanes) {
  Access access(warp, in, lanes & low_bits(8 * in.mode));
  Transfer(access);
}

/// `ldmatrix` and `stmatrix`.
void decode_row_transfer(Decoder& d) {
  const bool loads = d.opcode() == "ldmatrix";
  const uint32_t matrices = 1U << d.require_one_of({"x1", "x2", "x4"});
  const bool transposes = d.take("trans");
  d.require_one_of({"m8n8"});
  d.require_one_of({"b16"});
  if (d.elements(loads ? 0 : 1).size() != matrices) Decoder::unsupported("its operands");
  emit_matrix_start(d);
  d.emit(order_lanes, {}, {});
  const MemoryUse use{.bytes = 16, .space = d.take_space(), .reads = loads, .writes = !loads};
  std::vector<Operand> row(4);
  for (Operand& word : row) word = d.temporary(Type::B32);
  if (loads) {
    emit_access(d, transfer_rows<load_registers>, use, 1, row, {}).mode(matrices);
    emit_across_lanes(d, transposes ? rearrange<as_rows, as_transposed> : rearrange<as_rows, as_fragment>,
                      d.result_list(0, Type::B32), row)
        .mode(matrices);
  } else {
    emit_across_lanes(d, transposes ? rearrange<as_transposed, as_rows> : rearrange<as_fragment, as_rows>,
                      row, d.input_list(1, Type::B32))
        .mode(matrices);
    emit_access(d, transfer_rows<store_registers>, use, 0, {}, row).mode(matrices);
  }
  d.emit(order_lanes, {}, {});
}

void decode_movmatrix(Decoder& d) {
  for (const std::string_view modifier : {"m8n8", "trans", "b16"}) d.require_one_of({modifier});
  emit_matrix_start(d);
  emit_across_lanes(d, rearrange<as_fragment, as_transposed>, {d.result(0, Type::B32)},
                    {d.input(1, Type::B32)})
      .mode(1);
}

}  // namespace

OpcodeTable matrix_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"wmma", decode_wmma},
      {"mma", decode_matrix_product},
      {"ldmatrix", decode_row_transfer},
      {"stmatrix", decode_row_transfer},
      {"movmatrix", decode_movmatrix},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
