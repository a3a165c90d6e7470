#pragma once

#include <string>
#include <string_view>

#include "common/errors.hpp"
#include "reports/output/json_fields.hpp"

/// What the files that include nlohmann/json share. `Json` is one of that library's types.
namespace warpfuzz {

template <typename Json>
Json fields_to_json(const JsonFields& fields) {
  Json json = Json::object();
  for (const auto& field : fields)
    std::visit([&](const auto& value) { json[field.first] = value; }, field.second);
  return json;
}

/// On one line unless an `indent` is given. Bytes that are not UTF-8 are replaced.
template <typename Json>
std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Throws a `Refusal` for deep nesting, since the library copies and prints by recursion.
template <typename Json>
Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, auto /*event*/, Json& /*parsed*/) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) throw Refusal("it is nested too deeply");
    return true;
  });
}

}  // namespace warpfuzz
