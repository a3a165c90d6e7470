#include "reports/output/json_fields.hpp"

#include <algorithm>

namespace warpfuzz {
namespace {

template <typename T>
const T* find_field(const JsonFields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &JsonFields::value_type::first);
  return found == fields.end() ? nullptr : std::get_if<T>(&found->second);
}

}  // namespace

void append(JsonFields& fields, const JsonFields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
}

double number_named(const JsonFields& fields, std::string_view name) {
  if (const auto* whole = find_field<uint64_t>(fields, name))
    return std::min(static_cast<double>(*whole), 0x1p63);
  const auto* real = find_field<double>(fields, name);
  return real != nullptr ? std::clamp(*real, 0.0, 0x1p63) : 0;
}

std::string text_named(const JsonFields& fields, std::string_view name) {
  const auto* text = find_field<std::string>(fields, name);
  return text != nullptr ? *text : "";
}

}  // namespace warpfuzz
