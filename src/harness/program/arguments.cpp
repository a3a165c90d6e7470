#include "harness/program/arguments.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>

#include "cases/recorder.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

ProgramInputs::ProgramInputs(std::vector<std::string> command)
    : command_(std::move(command)),
      stem_(fmt::format("{}/input-{}", environment_variable(kScratchVariable), getpid())),
      reads_stdin_(!environment_variable(kStdinVariable).empty()) {
  if (const std::string inputs = environment_variable(kInputsVariable); !inputs.empty())
    examples_ = example_files(inputs);
}

std::string ProgramInputs::draw_file(Case& c) const {
  constexpr size_t kShownBytes = 120;
  std::function<std::string(Rng&)> example;
  if (!examples_.empty())
    example = [this](Rng& rng) { return read_file(examples_[rng.below(examples_.size())]); };
  std::string bytes = c.recorder().draw_bytes(kFileLabel, 0, kMostFileBytes, example);
  if (c.describing()) {
    c.note(fmt::format("FILE has {}: \"{}\"{}", counted(bytes.size(), "byte"),
                       printable(bytes.substr(0, kShownBytes)), bytes.size() > kShownBytes ? "..." : ""));
  }
  return bytes;
}

Invocation ProgramInputs::draw(Case& c) const {
  std::optional<std::string> file;
  const auto write_file = [&](const std::string& extension) {
    if (!file) file = draw_file(c);
    std::string path = stem_ + extension;
    // The program may have changed the last one, and some file systems flush a file that is truncated.
    std::filesystem::remove(path);
    if (!(std::ofstream(path, std::ios::binary) << *file << std::flush))
      throw Refusal(fmt::format("cannot write {}", path));
    return path;
  };
  Invocation invocation = {.stdin_path = reads_stdin_ ? write_file("") : ""};
  std::vector<std::string> shown;
  for (const std::string& word : command_) {
    const std::string label = fmt::format("argument {}", shown.size());
    std::string& argument = invocation.arguments.emplace_back();
    std::string& text = shown.emplace_back();
    size_t done = 0;
    for (const Placeholder& place : placeholders_in(word)) {
      const std::string before = word.substr(done, place.begin - done);
      std::string value;
      if (place.is_file) {
        value = write_file(place.extension);
      } else {
        const Span quiet(c, label, Span::Voice::Quiet);
        value = std::to_string(c.integer(label, place.low, place.high));
      }
      argument += before + value;
      text += before + (place.is_file ? "FILE" : value);
      done = place.end;
    }
    argument += word.substr(done);
    text += word.substr(done);
  }
  if (c.describing()) c.note(shell_command(shown), reads_stdin_ ? " < FILE" : "");
  return invocation;
}

}  // namespace warpfuzz
