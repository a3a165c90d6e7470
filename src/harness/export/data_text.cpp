#include "harness/export/data_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMostBytesInSource = 8192;
constexpr size_t kLineWidth = 100;

template <class T>
std::vector<T> elements_of(const std::string& bytes) {
  std::vector<T> elements(bytes.size() % sizeof(T) == 0 ? bytes.size() / sizeof(T) : 0);
  bytes.copy(reinterpret_cast<char*>(elements.data()), elements.size() * sizeof(T));
  return elements;
}

/// No literal spells a NaN's bits, and one for a subnormal number may draw a warning.
template <class Float>
bool can_spell(Float value) {
  return std::isnormal(value) || std::isinf(value) || value == 0;
}

template <class Float>
bool look_like(const std::vector<Float>& numbers) {
  const auto count = [&](auto test) { return std::ranges::count_if(numbers, test); };
  const auto usual = count([](Float value) { return std::abs(value) > 1e-12 && std::abs(value) < 1e12; });
  return usual > 0 && 2 * usual >= count([](Float value) { return value != 0; }) &&
         std::ranges::all_of(numbers, can_spell<Float>);
}

template <class Float>
std::string float_literal(Float value) {
  if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
  const std::string digits = fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (sizeof value == 4 ? "f" : "");
}

template <class T, class Spell>
std::string list_of(std::string_view type, const std::vector<T>& elements, Spell spell) {
  std::string text = fmt::format("values<{}>({{", type);
  size_t line_start = 0;
  for (const T& element : elements) {
    if (&element != elements.data()) text += ",";
    if (text.size() - line_start > kLineWidth - (line_start == 0 ? 30 : 12)) {
      line_start = text.size();
      text += "\n              ";
    } else if (&element != elements.data()) {
      text += " ";
    }
    text += spell(element);
  }
  return text + "})";
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '?';
    literal += is_plain    ? std::string(1, static_cast<char>(c))
               : c == '\n' ? "\\n"
                           : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

DataText::DataText(const transcript::Transcript& transcript, const transcript::Slice& slice,
                   std::string_view ptx)
    : has_floats_(ptx.find(".f32") != std::string_view::npos),
      has_doubles_(ptx.find(".f64") != std::string_view::npos) {
  for (const size_t buffer : slice.buffers)
    buffer_names_[buffer] = identifier(transcript.buffers[buffer].name, "buffer");
  for (const KernelId kernel : slice.kernels)
    kernel_names_[kernel] = identifier(written_name(transcript.kernels.at(kernel).info.name), "kernel");
}

/// The suffix keeps a user's name from being a keyword or a macro.
std::string DataText::identifier(std::string_view wish, std::string_view suffix) {
  constexpr size_t kLongest = 40;
  std::string stem;
  for (const unsigned char c : wish.substr(0, kLongest)) {
    if (c < 0x80 && (std::isalpha(c) != 0 || (std::isdigit(c) != 0 && !stem.empty()))) {
      stem += static_cast<char>(c);
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  const bool is_numbered = stem.empty();
  if (!stem.ends_with(fmt::format("_{}", suffix)))
    (stem += is_numbered || stem.back() == '_' ? "" : "_") += suffix;
  for (size_t number = 1;; ++number) {
    std::string name = number == 1 && !is_numbered ? stem : stem + std::to_string(number);
    if (identifiers_.insert(name).second) return name;
  }
}

std::string DataText::place(transcript::Place place) const {
  const std::string& name = name_of(place.buffer);
  return place.offset == 0
             ? name
             : fmt::format("{} {} {}", name, place.offset < 0 ? '-' : '+', std::abs(place.offset));
}

std::string DataText::rows(const transcript::Rows& rows) const {
  if (rows.height == 1) return fmt::format("{{{}, {}}}", place(rows.first), rows.width);
  return fmt::format("{{{}, {}, {}, {}}}", place(rows.first), rows.width, rows.height, rows.pitch);
}

std::string DataText::relocation(const transcript::Relocation& relocation) const {
  if (!relocation.map) return place(relocation.to);
  constexpr std::array kTypes = {"UINT8",    "UINT16",   "UINT32",      "INT32",       "UINT64",
                                 "INT64",    "FLOAT16",  "FLOAT32",     "FLOAT32_FTZ", "FLOAT64",
                                 "BFLOAT16", "TFLOAT32", "TFLOAT32_FTZ"};
  const TensorMap& map = *relocation.map;
  const size_t rank = map.last_dimension + 1;
  std::vector<uint64_t> sizes(map.sizes.begin(), map.sizes.begin() + rank);
  std::ranges::replace(sizes, 0, uint64_t{1} << 32);
  return fmt::format("tensor_map({}, CU_TENSOR_MAP_DATA_TYPE_{}, {{{}}}, {{{}}}, {{{}}}, {{{}}}, {}, {}, {})",
                     place(relocation.to), kTypes.at(map.type), fmt::join(sizes, ", "),
                     fmt::join(std::span(map.strides).first(rank - 1), ", "),
                     fmt::join(std::span(map.box).first(rank), ", "),
                     fmt::join(std::span(map.steps).first(rank), ", "), map.interleave, map.swizzle,
                     map.fills_with_nan);
}

std::string DataText::values(const std::string& bytes) {
  if (bytes.find_first_not_of('\0') == std::string::npos) return fmt::format("zeros({})", bytes.size());
  if (bytes.size() > kMostBytesInSource) {
    const auto same = std::ranges::find(files_, bytes, &decltype(files_)::value_type::second);
    const std::string name =
        same != files_.end() ? same->first : fmt::format("data-{}.bin", files_.size() + 1);
    files_.emplace(name, bytes);
    return fmt::format("file(\"{}\")", name);
  }
  const auto doubles = elements_of<double>(bytes);
  if (has_doubles_ && look_like(doubles) && !(has_floats_ && look_like(elements_of<float>(bytes))))
    return list_of("double", doubles, float_literal<double>);
  if (const auto floats = elements_of<float>(bytes); has_floats_ && look_like(floats))
    return list_of("float", floats, float_literal<float>);
  const auto integers = elements_of<int32_t>(bytes);
  if (integers.empty())
    return list_of("uint8_t", elements_of<uint8_t>(bytes), [](uint8_t byte) { return std::to_string(byte); });
  if (std::ranges::all_of(integers, [](int64_t value) { return std::abs(value) < 1 << 24; }))
    return list_of("int32_t", integers, [](int32_t value) { return std::to_string(value); });
  return list_of("uint32_t", elements_of<uint32_t>(bytes),
                 [](uint32_t word) { return fmt::format("{:#x}", word); });
}

std::string DataText::data(const transcript::Data& data) {
  std::string bytes = data.bytes;
  std::string puts;
  for (const transcript::Relocation& each : data.relocations) {
    const size_t size = each.map ? sizeof(TensorMap) : sizeof(DeviceAddress);
    if (size == bytes.size()) return relocation(each);
    bytes.replace(each.offset, size, size, '\0');
    puts += fmt::format("\n              .put({}, {})", each.offset, relocation(each));
  }
  return values(bytes) + puts;
}

std::string DataText::argument(const transcript::Data& data, KernelParameter::Form form) {
  const std::string& bytes = data.bytes;
  if (form == KernelParameter::Form::Structure || !data.relocations.empty()) return this->data(data);
  if (form == KernelParameter::Form::Float && bytes.size() == sizeof(float) &&
      can_spell(elements_of<float>(bytes)[0]))
    return float_literal(elements_of<float>(bytes)[0]);
  if (form == KernelParameter::Form::Float && bytes.size() == sizeof(double) &&
      can_spell(elements_of<double>(bytes)[0]))
    return fmt::format("double{{{}}}", float_literal(elements_of<double>(bytes)[0]));
  if (bytes.size() == sizeof(int32_t) && elements_of<int32_t>(bytes)[0] != INT32_MIN)
    return std::to_string(elements_of<int32_t>(bytes)[0]);
  if (bytes.size() == sizeof(int64_t) && elements_of<int64_t>(bytes)[0] != INT64_MIN)
    return fmt::format("int64_t{{{}}}", elements_of<int64_t>(bytes)[0]);
  return this->data(data);
}

}  // namespace warpfuzz
