#include "cases/literals/input_log.hpp"

#include <algorithm>

#include "formats/binary.hpp"

namespace warpfuzz {
namespace {

void append_text(std::string& bytes, std::string_view text) {
  append_bytes(bytes, static_cast<uint32_t>(text.size()));
  bytes += text;
}

std::string read_text(ByteReader& reader) { return std::string(reader.read_bytes(reader.read<uint32_t>())); }

void add_input(std::vector<NamedInput>& inputs, NamedInput input) {
  const auto earlier = std::ranges::find_if(inputs, [&](const NamedInput& other) {
    return other.name == input.name && other.data.kind == Literal::Kind::Numbers;
  });
  if (input.data.kind != Literal::Kind::Numbers || earlier == inputs.end())
    return inputs.push_back(std::move(input));
  std::vector<std::vector<uint32_t>>& numbers = earlier->data.numbers;
  numbers.insert(numbers.end(), input.data.numbers.begin(), input.data.numbers.end());
  earlier->too_large = earlier->too_large || input.too_large;
  if (earlier->too_large) numbers.clear();
}

}  // namespace

std::string encode_fit_event(const FitEvent& event) {
  std::string bytes;
  append_bytes(bytes, event.type);
  append_bytes(bytes, event.input);
  append_bytes(bytes, event.room);
  append_text(bytes, event.label);
  append_text(bytes, event.text);
  return bytes;
}

std::vector<FitEvent> decode_fit_events(std::string_view bytes) {
  std::vector<FitEvent> events;
  for (ByteReader reader(bytes); reader.left() > 0;) {
    FitEvent event = {reader.read<FitEvent::Type>(), reader.read<uint32_t>(), reader.read<uint64_t>(),
                      read_text(reader), read_text(reader)};
    if (reader.failed()) break;
    events.push_back(std::move(event));
  }
  return events;
}

std::string encode_named_input(std::string_view name, const Literal& data, bool too_large) {
  std::string bytes;
  append_text(bytes, name);
  append_bytes(bytes, data.kind);
  append_bytes(bytes, static_cast<uint8_t>(too_large));
  append_text(bytes, too_large ? encode_literal({Literal::Kind::Sparse, data.element, data.rows, data.cols})
                               : encode_literal(data));
  return bytes;
}

std::vector<NamedInput> decode_named_inputs(std::string_view bytes) {
  std::vector<NamedInput> inputs;
  for (ByteReader reader(bytes); reader.left() > 0 && !reader.failed();) {
    std::string name = read_text(reader);
    const auto kind = reader.read<Literal::Kind>();
    const bool too_large = reader.read<uint8_t>() != 0;
    std::optional<Literal> data = decode_literal(read_text(reader));
    if (!data) continue;
    data->kind = kind;
    add_input(inputs, {std::move(name), std::move(*data), too_large});
  }
  return inputs;
}

}  // namespace warpfuzz
