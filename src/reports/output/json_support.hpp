#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "reports/output/json_fields.hpp"
#include "support/errors.hpp"

/// The files that include nlohmann/json share these helpers. `Json` is one of that library's types.
namespace warpfuzz {

template <typename Json>
Json fields_to_json(const JsonFields& fields) {
  Json json = Json::object();
  for (const auto& field : fields)
    std::visit([&](const auto& value) { json[field.first] = value; }, field.second);
  return json;
}

/// Writes the value on one line unless an `indent` is given. Bytes that are not UTF-8 are replaced.
template <typename Json>
std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The library would cast a negative, huge or fractional number to the type, whether or not it fits.
template <typename Count = uint64_t, typename Json>
Count count_of(const Json& json) {
  if (!json.is_number_unsigned() || !std::in_range<Count>(json.template get<uint64_t>()))
    throw Refusal("a count is not a whole number of zero or more, or is too large");
  return json.template get<Count>();
}

/// Throws a `Refusal` for deep nesting, since the library copies and prints by recursion.
template <typename Json>
Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, auto /*event*/, Json& /*parsed*/) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) throw Refusal("the nesting is over the limit of " + std::to_string(kMaxDepth));
    return true;
  });
}

}  // namespace warpfuzz
