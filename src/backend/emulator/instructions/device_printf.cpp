#include "backend/emulator/instructions/device_printf.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>

namespace warpfuzz::emulator {
namespace {

constexpr int kMaxWidth = 1 << 16;
constexpr size_t kMaxOutputBytes = 1 << 20;

/// The C library gets a format that we rebuilt from checked parts, never the kernel's own.
struct FormatSpecifier {
  std::string flags;
  int width = 0;
  int precision = -1;
  std::string_view length;
  char letter = '\0';

  template <class T>
  std::string print(std::string_view type, T value) const {
    const std::string format = "%" + flags + "*.*" + std::string(type);
    std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), width, precision, value), 0), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }
};

std::string_view take_any_of(std::string_view& rest, std::string_view characters) {
  const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
  rest.remove_prefix(taken.size());
  return taken;
}

int take_number(std::string_view& rest, const PrintfArguments& arguments) {
  int number = 0;
  if (!take_any_of(rest, "*").empty()) {
    number = static_cast<int>(arguments.next(4));
  } else {
    const std::string_view digits = take_any_of(rest, "0123456789");
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
  }
  return std::clamp(number, -kMaxWidth, kMaxWidth);
}

FormatSpecifier take_specifier(std::string_view& rest, const PrintfArguments& arguments) {
  FormatSpecifier conversion{std::string(take_any_of(rest, "-+ #0")), take_number(rest, arguments)};
  if (!take_any_of(rest, ".").empty()) conversion.precision = take_number(rest, arguments);
  conversion.length = take_any_of(rest, "hljzt");
  if (rest.empty()) return conversion;
  conversion.letter = rest.front();
  rest.remove_prefix(1);
  return conversion;
}

std::string print_integer(const FormatSpecifier& conversion, const PrintfArguments& arguments) {
  const bool is_long = !conversion.length.empty() && conversion.length.front() != 'h';
  const std::string type =
      std::string(is_long ? "ll" : conversion.length.substr(0, conversion.length == "hh" ? 2 : 1)) +
      conversion.letter;
  if (is_long) return conversion.print(type, static_cast<unsigned long long>(arguments.next(8)));
  return conversion.print(type, static_cast<unsigned>(arguments.next(4)));
}

bool is_any_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

}  // namespace

std::string expand_printf(std::string_view format, const PrintfArguments& arguments) {
  std::string text;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    if (text.size() >= kMaxOutputBytes) return text.substr(0, kMaxOutputBytes);
    text += format.substr(0, percent);
    const std::string_view from_percent = format.substr(percent);
    format.remove_prefix(percent + 1);
    const FormatSpecifier conversion = take_specifier(format, arguments);
    if (is_any_of(conversion.letter, "diuoxX")) {
      text += print_integer(conversion, arguments);
    } else if (is_any_of(conversion.letter, "fFeEgGaA")) {
      text += conversion.print({&conversion.letter, 1}, std::bit_cast<double>(arguments.next(8)));
    } else if (conversion.letter == 'c') {
      text += conversion.print("c", static_cast<int>(arguments.next(4)));
    } else if (conversion.letter == 'p') {
      text += conversion.print("p", reinterpret_cast<void*>(arguments.next(8)));
    } else if (conversion.letter == 's') {
      const uint64_t address = arguments.next(8);
      text += conversion.print("s", address == 0 ? "(null)" : arguments.string_at(address).c_str());
    } else {
      text += conversion.letter == '%' ? "%" : from_percent.substr(0, from_percent.size() - format.size());
    }
  }
  return text += format;
}

}  // namespace warpfuzz::emulator
