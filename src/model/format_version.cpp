#include "model/format_version.hpp"

#include <fmt/core.h>

#include <charconv>

#include "support/strings.hpp"

namespace warpfuzz {

void require_known_version(std::string_view noun, uint64_t version, uint64_t newest) {
  if (version == 0) throw Refusal("there is no format version 0");
  if (version <= newest) return;
  throw NewerFormat(
      fmt::format("the {} has format version {}, and this warpfuzz reads up to version {}; use a newer one",
                  noun, version, newest));
}

bool is_format_heading(std::string_view line, std::string_view noun, uint64_t newest) {
  if (take_word(line) != "warpfuzz" || take_word(line) != noun) return false;
  uint64_t version = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), version);
  if (error != std::errc{} || end != line.data() + line.size())
    throw Refusal(fmt::format("'{}' is no format version", printable(line.substr(0, 40))));
  require_known_version(noun, version, newest);
  return true;
}

}  // namespace warpfuzz
