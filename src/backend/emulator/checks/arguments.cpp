#include "backend/emulator/checks/arguments.hpp"

#include <fmt/core.h>

#include <cstring>

#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/memory/host_pages.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr size_t kMaxPointersInStructure = 6;

uint64_t word_of(std::span<const std::byte> bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
  return word;
}

/// PTX does not tell a pointer from an integer, so this goes by the value. It is empty for an integer.
std::string describe_pointer(GlobalMemory& memory, uint64_t value) {
  const GlobalMemory::Entry* entry = memory.find(value);
  if (entry == nullptr)
    return value > UINT32_MAX && is_mapped(value, 1) ? "a pointer to pageable host memory" : "";
  const Allocation& allocation = entry->allocation;
  const auto offset = static_cast<int64_t>(value - allocation.base);
  return fmt::format("{}{}{}", offset == 0 ? "" : fmt::format("offset {} of ", offset), describe(allocation),
                     allocation.freed ? ", freed" : "");
}

std::string describe_structure(GlobalMemory& memory, std::span<const std::byte> bytes) {
  std::string text = fmt::format("a {}-byte structure", bytes.size());
  size_t pointers = 0;
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size() && pointers < kMaxPointersInStructure;
       at += sizeof(uint64_t)) {
    // Padding may hold stale host pointers, which would differ in a replay.
    const uint64_t word = word_of(bytes.subspan(at));
    if (memory.find(word) == nullptr) continue;
    text += fmt::format("\n  at byte {}, {}", at, describe_pointer(memory, word));
    ++pointers;
  }
  return text;
}

std::string describe_argument(GlobalMemory& memory, KernelParameter::Form form,
                              std::span<const std::byte> bytes) {
  if (form == KernelParameter::Form::Structure || bytes.size() > sizeof(uint64_t))
    return describe_structure(memory, bytes);
  const uint64_t word = word_of(bytes);
  const bool is_wide = bytes.size() == sizeof word;
  if (form == KernelParameter::Form::Float) {
    return is_wide ? fmt::format("{}", std::bit_cast<double>(word))
                   : fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(word)));
  }
  if (std::string pointer = is_wide ? describe_pointer(memory, word) : ""; !pointer.empty()) return pointer;
  const uint32_t spare_bits = 8 * (sizeof word - bytes.size());
  const int64_t value = static_cast<int64_t>(word << spare_bits) >> spare_bits;
  return value < 0 ? fmt::format("{}, or {} if it is unsigned", value, word) : std::to_string(value);
}

}  // namespace

std::vector<std::string> describe_arguments(const Launch& launch) {
  std::vector<std::string> texts;
  texts.reserve(launch.kernel.info.parameters.size());
  for (const KernelParameter& parameter : launch.kernel.info.parameters) {
    texts.push_back(
        describe_argument(launch.machine.memory, parameter.form,
                          std::span(launch.parameters).subspan(parameter.offset, parameter.size)));
  }
  return texts;
}

}  // namespace warpfuzz::checks
