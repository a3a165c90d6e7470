#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace warpfuzz::emulator {

/// The source of the format and the values that device `printf` prints.
struct PrintfArguments {
  std::function<uint64_t(uint8_t bytes)> next;
  std::function<std::string(uint64_t address)> string_at;
};

/// Expands a format. What is no conversion that the device knows is copied as it stands.
std::string expand_printf(std::string_view format, const PrintfArguments& arguments);

}  // namespace warpfuzz::emulator
