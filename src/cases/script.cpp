#include "cases/script.hpp"

#include <algorithm>
#include <cstring>

namespace warpfuzz {

std::string encode_script(const Script& script) {
  std::string bytes(reinterpret_cast<const char*>(&script.seed), sizeof script.seed);
  for (const Choice& choice : script.choices) encode_choice(choice, bytes, true);
  return bytes;
}

Script decode_script(std::string_view bytes) {
  Script script;
  const size_t seed_size = std::min(bytes.size(), sizeof script.seed);
  if (seed_size > 0) std::memcpy(&script.seed, bytes.data(), seed_size);
  script.choices = decode_choices(bytes.substr(seed_size));
  return script;
}

ScriptReader::ScriptReader(const Choices& choices)
    : choices_(choices), next_unused_(choices.size(), kNone), first_unused_{choices.empty() ? kNone : 0} {
  std::vector<size_t> latest_at_depth;
  for (size_t i = 0; i < choices.size(); ++i) {
    latest_at_depth.resize(size_t{choices[i].depth} + 1, kNone);
    if (latest_at_depth.back() != kNone) next_unused_[latest_at_depth.back()] = i;
    latest_at_depth.back() = i;
  }
}

bool ScriptReader::answers(size_t position, std::string_view label, Sort sort) const {
  const Choice& choice = choices_[position];
  const Sort own = choice.type == ChoiceType::Span      ? Sort::Span
                   : choice.type == ChoiceType::Literal ? Sort::Literal
                                                        : Sort::Value;
  return own == sort && choice.type != ChoiceType::Input && choice.label == label;
}

size_t ScriptReader::unlink(std::string_view label, Sort sort) {
  for (size_t* link = &first_unused_.back(); *link != kNone; link = &next_unused_[*link]) {
    const size_t position = *link;
    if (!answers(position, label, sort)) continue;
    *link = next_unused_[position];
    return position;
  }
  return kNone;
}

const Choice* ScriptReader::take(std::string_view label) {
  const size_t position = unlink(label, Sort::Value);
  return position == kNone || choices_[position].type == ChoiceType::Hole ? nullptr : &choices_[position];
}

const Choice* ScriptReader::peek(std::string_view label) const {
  size_t position = first_unused_.back();
  while (position != kNone && !answers(position, label, Sort::Value)) position = next_unused_[position];
  return position == kNone ? nullptr : &choices_[position];
}

const Choice* ScriptReader::take_literal(std::string_view label) {
  const size_t position = unlink(label, Sort::Literal);
  return position == kNone ? nullptr : &choices_[position];
}

void ScriptReader::enter_span(std::string_view label) {
  const size_t span = unlink(label, Sort::Span);
  const bool has_content =
      span != kNone && span + 1 < choices_.size() && choices_[span + 1].depth > choices_[span].depth;
  first_unused_.push_back(has_content ? span + 1 : kNone);
}

}  // namespace warpfuzz
