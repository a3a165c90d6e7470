#include <algorithm>
#include <array>
#include <utility>

#include "backend/emulator/execution/warp.hpp"
#include "backend/emulator/instructions/families.hpp"

/// The video instructions: exact arithmetic on bytes, half-words or words, which is then clamped, accumulated
/// or merged into a third operand.
namespace warpfuzz::emulator {
namespace {

using ptx::Type;

// clang-format off
enum class Operation : uint8_t {
  Add, Subtract, Distance, Minimum, Maximum, Average, ShiftLeft, ShiftRight, Multiply,
  Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual,
};
// clang-format on

/// `Instruction::immediate` of a video instruction.
struct Video {
  Operation operation;
  enum : uint8_t { Merges, Adds, TakesLeast, TakesGreatest } secondary;
  bool d_is_signed;
  bool a_is_signed;
  bool b_is_signed;
  bool saturates;
  uint8_t parts;       ///< 1, 2 or 4.
  uint8_t adjustment;  ///< For a shift, 1 if its count wraps. For a product, the scaling shift plus 128 for
                       ///< `.po`.
};

constexpr uint8_t kPlusOne = 128;

/// Some bits of a word.
struct Field {
  uint32_t shift;
  uint32_t bits;

  int64_t of(uint64_t word, bool is_signed) const {
    const uint64_t top = word << (64 - shift - bits);
    return is_signed ? static_cast<int64_t>(top) >> (64 - bits) : static_cast<int64_t>(top >> (64 - bits));
  }
  uint32_t merged(uint32_t word, int64_t value) const {
    const uint64_t mask = low_bits(bits) << shift;
    return static_cast<uint32_t>((word & ~mask) | (static_cast<uint64_t>(value) << shift & mask));
  }
};

/// Bytes, half-words, the word: in the order of the selectors.
constexpr std::array<Field, 7> kFields = {{{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}}};

template <class T>
T clamped(T value, uint32_t bits, bool is_signed) {
  const auto largest = static_cast<T>(low_bits(is_signed ? bits - 1 : bits));
  return std::clamp<T>(value, is_signed ? -largest - 1 : 0, largest);
}

int64_t shifted(const Video& video, int64_t a, int64_t b) {
  const int64_t count = video.adjustment != 0 ? b % 32 : std::min<int64_t>(b, 32);
  if (video.operation == Operation::ShiftRight) return a >> count;
  // The intermediate result has 34 bits.
  return Field{0, 34}.of(static_cast<uint64_t>(a) << count, true);
}

int64_t apply(const Video& video, int64_t a, int64_t b) {
  switch (video.operation) {
    case Operation::Add: return a + b;
    case Operation::Subtract: return a - b;
    case Operation::Distance: return std::abs(a - b);
    case Operation::Minimum: return std::min(a, b);
    case Operation::Maximum: return std::max(a, b);
    case Operation::Average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::Equal: return a == b ? 1 : 0;
    case Operation::NotEqual: return a != b ? 1 : 0;
    case Operation::Less: return a < b ? 1 : 0;
    case Operation::LessOrEqual: return a <= b ? 1 : 0;
    case Operation::Greater: return a > b ? 1 : 0;
    case Operation::GreaterOrEqual: return a >= b ? 1 : 0;
    default: return shifted(video, a, b);
  }
}

uint32_t multiply_add(const Video& video, int64_t a, int64_t b, uint32_t c) {
  const bool is_signed = video.a_is_signed || video.b_is_signed;
  const __int128_t sum =
      (__int128_t{a} * b + kFields.back().of(c, is_signed) + video.adjustment / kPlusOne) >>
      video.adjustment % kPlusOne;
  return static_cast<uint32_t>(video.saturates ? clamped(sum, 32, is_signed) : sum);
}

/// `selectors` has a byte each for d, a and b: an index into `kFields`.
uint32_t on_word(const Video& video, const std::array<uint32_t, 4>& inputs, uint32_t selectors) {
  const auto [a_word, b_word, c, unused] = inputs;
  const Field to = kFields[selectors & 0xff];
  const int64_t a = kFields[selectors >> 8 & 0xff].of(a_word, video.a_is_signed);
  const int64_t b = kFields[selectors >> 16].of(b_word, video.b_is_signed);
  if (video.operation == Operation::Multiply) return multiply_add(video, a, b, c);
  int64_t value = apply(video, a, b);
  if (video.saturates) value = clamped(value, to.bits, video.d_is_signed);
  const int64_t third = kFields.back().of(c, video.d_is_signed);
  switch (video.secondary) {
    case Video::Adds: return static_cast<uint32_t>(value + third);
    case Video::TakesLeast: return static_cast<uint32_t>(std::min(value, third));
    case Video::TakesGreatest: return static_cast<uint32_t>(std::max(value, third));
    default: return to.merged(c, value);
  }
}

/// `selectors` has a hexadecimal digit for each part of a, then for each of b. Input 3 has a bit for each
/// part of the result.
uint32_t on_parts(const Video& video, const std::array<uint32_t, 4>& inputs, uint32_t selectors) {
  const uint32_t bits = 32 / video.parts;
  const uint64_t both = uint64_t{inputs[1]} << 32 | inputs[0];
  uint32_t result = inputs[2];
  for (const uint32_t part : each_lane(inputs[3])) {
    const Field a{(selectors >> (4 * part) & 7) * bits, bits};
    const Field b{(selectors >> (4 * part + 16) & 7) * bits, bits};
    int64_t value = apply(video, a.of(both, video.a_is_signed), b.of(both, video.b_is_signed));
    if (video.saturates) value = clamped(value, bits, video.d_is_signed);
    result = video.secondary == Video::Adds ? result + static_cast<uint32_t>(value)
                                            : Field{part * bits, bits}.merged(result, value);
  }
  return result;
}

template <auto Compute>
void run(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto video = std::bit_cast<Video>(in.immediate);
  for (const uint32_t lane : each_lane(lanes)) {
    std::array<uint32_t, 4> inputs{};
    for (uint32_t i = 0; i < in.input_count; ++i) inputs[i] = warp.values<uint32_t>(in.inputs[i])[lane];
    warp.values<uint32_t>(in.results[0])[lane] = Compute(video, inputs, in.mode);
  }
}

/// Takes the selector off a register.
std::string_view take_selector(ptx::Operand& operand) {
  return operand.kind == ptx::Operand::Kind::Register ? std::exchange(operand.name, {}) : std::string_view();
}

uint32_t field_named(std::string_view selector) {
  constexpr std::array<std::string_view, kFields.size()> kNames = {"b0", "b1", "b2", "b3", "h0", "h1", ""};
  const auto found = std::ranges::find(kNames, selector);
  if (found == kNames.end()) Decoder::unsupported("a selector");
  return found - kNames.begin();
}

/// The digits of a selector such as "b3210", which must be below `limit`.
std::vector<uint32_t> digits_of(std::string_view selector, uint32_t parts, uint32_t limit) {
  std::vector<uint32_t> digits;
  for (const char digit : selector.substr(1)) digits.push_back(digit - '0');
  if (selector.front() != (parts == 2 ? 'h' : 'b') || digits.empty() || std::ranges::max(digits) >= limit)
    Decoder::unsupported("a selector");
  return digits;
}

uint32_t part_sources(std::string_view selector, uint32_t parts) {
  uint32_t sources = 0;
  for (const uint32_t digit : digits_of(selector, parts, 2 * parts)) sources = sources << 4 | digit;
  if (selector.size() != parts + 1) Decoder::unsupported("a selector");
  return sources;
}

uint32_t part_mask(std::string_view selector, uint32_t parts) {
  if (selector.empty()) return low_bits(parts);
  uint32_t mask = 0;
  for (const uint32_t digit : digits_of(selector, parts, parts)) mask |= 1U << digit;
  return mask;
}

Video take_video(Decoder& d, Operation operation) {
  const auto take_sign = [&] { return d.require_one_of({"u32", "s32"}) == 1; };
  Video video{};
  video.parts = d.opcode().ends_with('4') ? 4 : d.opcode().ends_with('2') ? 2 : 1;
  video.d_is_signed = operation != Operation::Equal && take_sign();
  video.a_is_signed = take_sign();
  video.b_is_signed = take_sign();
  video.saturates = d.take("sat");
  video.operation = operation != Operation::Equal
                        ? operation
                        : static_cast<Operation>(static_cast<uint32_t>(operation) +
                                                 d.require_one_of({"eq", "ne", "lt", "le", "gt", "ge"}));
  if (operation == Operation::ShiftLeft || operation == Operation::ShiftRight)
    video.adjustment = d.require_one_of({"clamp", "wrap"});
  if (operation == Operation::Multiply) {
    video.adjustment = (d.take("shr7") ? 7 : d.take("shr15") ? 15 : 0) + (d.take("po") ? kPlusOne : 0);
  } else if (d.take("add")) {
    video.secondary = Video::Adds;
  } else if (const auto extreme = video.parts == 1 ? d.take_one_of({"min", "max"}) : std::nullopt) {
    video.secondary = *extreme == 0 ? Video::TakesLeast : Video::TakesGreatest;
  }
  return video;
}

void decode_video(Decoder& d, Operation operation) {
  const Video video = take_video(d, operation);
  std::array operands = {d.operand(0), d.operand(1), d.operand(2)};
  const std::array names = {take_selector(operands[0]), take_selector(operands[1]),
                            take_selector(operands[2])};
  std::vector<Operand> inputs = {d.input(operands[1], Type::U32), d.input(operands[2], Type::U32),
                                 d.operand_count() > 3 ? d.input(3, Type::U32) : d.constant(0, Type::U32)};
  uint32_t selectors = 0;
  if (video.parts == 1) {
    selectors = field_named(names[0]) | field_named(names[1]) << 8 | field_named(names[2]) << 16;
  } else {
    const bool pairs = video.parts == 2;
    const uint32_t mask = part_mask(names[0], video.parts);
    selectors = part_sources(!names[1].empty() ? names[1]
                             : pairs           ? "h10"
                                               : "b3210",
                             video.parts) |
                part_sources(!names[2].empty() ? names[2]
                             : pairs           ? "h32"
                                               : "b7654",
                             video.parts)
                    << 16;
    // Nothing of the third operand is kept, so it may be unset.
    if (video.secondary == Video::Merges && mask == low_bits(video.parts))
      inputs[2] = d.constant(0, Type::U32);
    inputs.push_back(d.constant(mask, Type::U32));
  }
  d.emit(video.parts == 1 ? run<on_word> : run<on_parts>, {d.result(operands[0], Type::U32)}, inputs)
      .immediate(std::bit_cast<uint64_t>(video))
      .mode(selectors);
}

template <Operation Which>
void decode(Decoder& d) {
  decode_video(d, Which);
}

}  // namespace

OpcodeTable video_opcodes() {
  using enum Operation;
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"vadd", decode<Add>},          {"vadd2", decode<Add>},          {"vadd4", decode<Add>},
      {"vsub", decode<Subtract>},     {"vsub2", decode<Subtract>},     {"vsub4", decode<Subtract>},
      {"vabsdiff", decode<Distance>}, {"vabsdiff2", decode<Distance>}, {"vabsdiff4", decode<Distance>},
      {"vmin", decode<Minimum>},      {"vmin2", decode<Minimum>},      {"vmin4", decode<Minimum>},
      {"vmax", decode<Maximum>},      {"vmax2", decode<Maximum>},      {"vmax4", decode<Maximum>},
      {"vset", decode<Equal>},        {"vset2", decode<Equal>},        {"vset4", decode<Equal>},
      {"vmad", decode<Multiply>},     {"vavrg2", decode<Average>},     {"vavrg4", decode<Average>},
      {"vshl", decode<ShiftLeft>},    {"vshr", decode<ShiftRight>},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
