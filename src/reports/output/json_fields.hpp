#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

/// These types hold the members of a flat JSON object, for code that should not have to compile the JSON
/// library.
namespace warpfuzz {

using JsonValue = std::variant<bool, uint64_t, double, std::string, std::vector<std::string>>;
using JsonFields = std::vector<std::pair<std::string, JsonValue>>;
/// Each list of objects comes with its name.
using JsonLists = std::vector<std::pair<std::string, std::vector<JsonFields>>>;

void append(JsonFields& fields, const JsonFields& more);

/// These return zero or an empty value if there is no such field, or it has another type. A number is held to
/// the range of a count.
double number_named(const JsonFields& fields, std::string_view name);
std::string text_named(const JsonFields& fields, std::string_view name);

}  // namespace warpfuzz
