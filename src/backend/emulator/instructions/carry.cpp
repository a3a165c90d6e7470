#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/lanewise.hpp"
#include "backend/emulator/instructions/wide_integer.hpp"

/// Extended-precision arithmetic. The carry flag is an ordinary register, so it survives a switch to other
/// lanes.
namespace warpfuzz::emulator {
namespace {

// clang-format off
template <class T> T first_of(T a, T /*b*/) { return a; }
template <class T> T low_product(T a, T b) { return a * b; }
template <class T> T signed_high_product(T a, T b) { return multiply_high<std::make_signed_t<T>>(a, b); }
// clang-format on

/// Inputs: the two factors of the first term, the second term, the carry. Results: the sum, perhaps the
/// carry. Hardware subtracts by adding the complement, so after a subtraction the flag is 1 where there was
/// no borrow.
template <class T, T (*FirstTerm)(T, T)>
void add_with_carry(Warp& warp, const Instruction& in, LaneMask lanes) {
  const LaneReader<T> a(warp, in, 0);
  const LaneReader<T> b(warp, in, 1);
  const LaneReader<T> c(warp, in, 2);
  const LaneReader<uint32_t> carry_in(warp, in, 3);
  const T complement = in.mode != 0 ? ~T{0} : 0;
  Lanes<T> sums;
  Lanes<uint32_t> carries;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const T first = FirstTerm(a[lane], b[lane]);
    const T second = c[lane] ^ complement;
    sums[lane] = first + second + carry_in[lane];
    carries[lane] = ((first & second) | ((first | second) & ~sums[lane])) >> (kBitsOf<T> - 1);
  }
  write_lanes(warp, in.results[0], lanes, [&](uint32_t lane) { return sums[lane]; });
  if (in.result_count > 1)
    write_lanes(warp, in.results[1], lanes, [&](uint32_t lane) { return carries[lane]; });
}

}  // namespace

void decode_carry_arithmetic(Decoder& d, bool writes_carry) {
  const bool multiplies = d.opcode().starts_with("mad");
  const bool subtracts = d.opcode().starts_with("sub");
  const bool high = multiplies && d.require_one_of({"lo", "hi"}) == 1;
  const ptx::Type type = d.take_type();
  if (!ptx::is_integer(type) || ptx::size_of(type) < 4) Decoder::unsupported("its type");
  const Handler handler = for_storage(type, [&]<class T>() {
    if (!multiplies) return vectorised<add_with_carry<T, first_of<T>>>();
    if (!high) return vectorised<add_with_carry<T, low_product<T>>>();
    return ptx::is_signed(type) ? vectorised<add_with_carry<T, signed_high_product<T>>>()
                                : vectorised<add_with_carry<T, multiply_high<T>>>();
  });
  const Operand flag = d.context().carry_flag();
  const Operand carry_in = d.opcode().ends_with('c') ? flag : d.constant(subtracts ? 1 : 0, ptx::Type::U32);
  std::vector<Operand> results = {d.result(0, type)};
  if (writes_carry) results.push_back(flag);
  d.emit(handler, results,
         {d.input(1, type), multiplies ? d.input(2, type) : d.constant(0, type),
          d.input(multiplies ? 3 : 2, type), carry_in})
      .mode(subtracts ? 1 : 0);
}

}  // namespace warpfuzz::emulator
