// Nearly every change of a byte makes PTX unreadable, so most mutations work on whole words and lines.

#include <algorithm>
#include <cctype>
#include <string>

#include "harness.hpp"
#include "support/random.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace warpfuzz::fuzzing {
namespace {

constexpr std::string_view kWildNumbers =
    "0 1 2 3 4 7 8 15 16 17 31 32 33 63 64 128 255 256 996 1000 1024 4092 4096 65535 65536 524288 -1 -4 -8 "
    "-16 "
    "-4096 0xffffff 0x1000000 0x7fffffff 0x80000000 0xfffffff0 0xffffffff 0x100000000 0x8000000000 "
    "0x10000000000 -0x10000000000 0x7f0000000000 0x7ffffffffffffff0 0x8000000000000000";
constexpr std::string_view kModifiers =
    ".global .shared .local .const .param .v2 .v4 .v8 .pred .b8 .b16 .b32 .b64 .b128 .u8 .u16 .u32 .u64 .s8 "
    ".s16 .s32 .s64 .f16 .f16x2 .bf16 .tf32 .f32 .f64 .volatile .x1 .x2 .x4 .trans .row .col .sat .wide .hi";

struct Part {
  size_t begin = 0;
  size_t size = 0;
};

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

/// The first word after a random place that starts with a character for which `starts` holds.
template <class Starts>
Part pick_word(std::string_view text, Random& random, const Starts& starts) {
  for (size_t step = 0, from = random.below(text.size() + 1); step < text.size(); ++step) {
    const size_t begin = (from + step) % text.size();
    if (!starts(text[begin]) || (begin > 0 && is_in_word(text[begin]) && is_in_word(text[begin - 1])))
      continue;
    size_t end = begin + 1;
    while (end < text.size() && is_in_word(text[end])) ++end;
    return {begin, end - begin};
  }
  return {};
}

Part pick_line(std::string_view text, Random& random) {
  const size_t begin = text.rfind('\n', random.below(text.size() + 1)) + 1;
  return {begin, std::min(text.find('\n', begin), text.size() - 1) + 1 - begin};
}

std::string copy_of(std::string_view text, Part part) {
  return std::string(text.substr(part.begin, part.size));
}

template <class Starts>
void replace_word(std::string& text, std::string_view source, Random& random, const Starts& starts) {
  const std::string word = copy_of(source, pick_word(source, random, starts));
  const Part old = pick_word(text, random, starts);
  text.replace(old.begin, old.size, word);
}

void insert_line(std::string& text, std::string_view source, Random& random) {
  const std::string line = copy_of(source, pick_line(source, random));
  text.insert(pick_line(text, random).begin, line);
}

void mutate(std::string& text, Random& random) {
  const auto starts_number = [](char c) { return c == '-' || (c >= '0' && c <= '9'); };
  switch (random.below(8)) {
    case 0:
    case 1: return replace_word(text, kWildNumbers, random, starts_number);
    case 2:
    case 3: return replace_word(text, text, random, [](char c) { return c == '%'; });
    case 4: return replace_word(text, kModifiers, random, [](char c) { return c == '.'; });
    case 5: return replace_word(text, text, random, is_in_word);
    case 6: return insert_line(text, text, random);
    default: const Part line = pick_line(text, random); text.erase(line.begin, line.size);
  }
}

size_t store(const std::string& text, uint8_t* data, size_t max_size) {
  return text.copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace
}  // namespace warpfuzz::fuzzing

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  if (size == 0 || random.below(10) == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string text(text_of(data, size));
  mutate(text, random);
  return store(text, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t max_size, unsigned seed) {
  Random random(seed);
  std::string text(text_of(data, size));
  insert_line(text, text_of(other, other_size), random);
  return store(text, out, max_size);
}
