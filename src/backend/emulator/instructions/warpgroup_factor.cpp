#include "backend/emulator/instructions/warpgroup_factor.hpp"

#include "backend/emulator/execution/bulk_access.hpp"
#include "backend/emulator/instructions/swizzle.hpp"

namespace warpfuzz::emulator {
namespace {

/// Where a matrix lies in shared memory. It is made of core matrices of 8 chunks.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(uint64_t bits)
      : start_(bytes_at(bits, 0)),
        leading_(bytes_at(bits, 16)),
        stride_(bytes_at(bits, 32)),
        first_row_(bits >> 49 & 7),
        span_(bits >> 62 == 0 ? kChunkBytes : 256 >> (bits >> 62)) {}

  /// Gives the generic address of one half of a line.
  uint64_t along_k(uint32_t line, uint32_t half) const {
    return placed(line / 8 * stride_ + line % 8 * span_ +
                  half * (span_ == kChunkBytes ? leading_ : kChunkBytes));
  }
  /// Gives that of element `k` of the 8 lines of a group.
  uint64_t across_lines(uint32_t group, uint32_t k) const {
    if (span_ == kChunkBytes) return placed(group * stride_ + k % 8 * kChunkBytes + k / 8 * leading_);
    const uint32_t in_span = span_ / kChunkBytes;
    return placed(group % in_span * kChunkBytes + group / in_span * leading_ + k % 8 * span_ +
                  k / 8 * stride_);
  }

 private:
  static uint32_t bytes_at(uint64_t bits, uint32_t shift) { return (bits >> shift & 0x3fff) * kChunkBytes; }
  uint64_t placed(uint32_t offset) const {
    return generic_address(kSharedWindow, swizzled(start_ + offset, span_, first_row_) % kCompactSharedBytes);
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t first_row_;
  uint32_t span_;
};

}  // namespace

void WarpgroupFactor::note_unset(uint32_t line, const Shadow& shadow) {
  if (shadow.unset == 0) return;
  unset.resize(kMostLines);
  unset[line] = shadow;
}

void WarpgroupFactor::read_shared(Warp& warp, const Instruction& in, uint64_t descriptor, uint32_t first,
                                  uint32_t count, bool is_transposed, const hooks::Completion& completion) {
  const MatrixDescriptor matrix(descriptor);
  BulkAccess access(warp, in, first_lane(warp.active), {.space = ptx::Space::Shared, .reads = true});
  const auto follow_unset = [&](uint32_t line, uint32_t line_step) {
    for (uint32_t half = 0; half < kChunkBytes / 2; ++half)
      note_unset(line + half * line_step,
                 hooks::unset_state_of(access.access(), access.offset() + 2 * half, 2));
  };
  for (uint32_t chunk = 0; chunk < 2 * count; ++chunk) {
    const uint32_t line = is_transposed ? chunk / 16 * 8 : chunk / 2;
    const uint32_t k = chunk % 16;
    access.go_to(is_transposed ? matrix.across_lines((first + line) / 8, k)
                               : matrix.along_k(first + line, chunk % 2));
    const std::byte* const data = access.data();
    for (size_t each = 0; each < 8 && is_transposed; ++each)
      std::memcpy(reinterpret_cast<uint16_t*>(&words[k / 2][line + each]) + k % 2, data + 2 * each, 2);
    for (size_t word = 0; word < 4 && !is_transposed; ++word)
      std::memcpy(&words[size_t{chunk % 2} * 4 + word][line], data + 4 * word, 4);
    if (access.unset_bytes() != 0) follow_unset(line, is_transposed ? 1 : 0);
  }
  access.finish(completion);
}

void WarpgroupFactor::read_registers(const Warp& warp, std::span<const Operand> registers) {
  for (uint32_t index = 0; index < registers.size(); ++index) {
    const uint32_t* values = warp.values<uint32_t>(registers[index]);
    const auto line_of = [index](uint32_t lane) { return lane / 4 + index % 2 * 8; };
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      words[lane % 4 + index / 2 * 4][line_of(lane)] = values[lane];
    for (const uint32_t lane : each_lane(warp.frame->shadow.marked(registers[index])))
      note_unset(line_of(lane), warp.frame->shadow.get(registers[index], lane));
  }
}

}  // namespace warpfuzz::emulator
