#include "cli/python_files.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "cli/program_arguments.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/process.hpp"
#include "harness/workers/python_workers.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::vector<std::string>& taken_files() {
  static std::vector<std::string> files;
  return files;
}

/// Each line has a name, whether the property may hang, and its device models.
std::string listing_of(const std::string& file) {
  const Descriptor listing(memfd_create("properties", MFD_CLOEXEC));
  const Descriptor errors(dup(STDERR_FILENO));
  ChildCommand command = python_worker_command(file, {});
  command.descriptors = {{STDOUT_FILENO, errors.get()}, {kChannelDescriptor, listing.get()}};
  if (ChildProcess(std::move(command)).wait() != 0)
    throw Refusal(fmt::format("{} could not be imported", file));
  return read_if_present(fmt::format("/proc/self/fd/{}", listing.get()));
}

void register_properties_of(const std::string& file) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(file, missing))
    throw Refusal(fmt::format("there is no file {}", file));
  const std::string listing = listing_of(file);
  if (listing.empty()) throw Refusal(fmt::format("{} has no function with @warpfuzz.property", file));
  for (std::string_view line : split_lines(listing)) {
    Property property = {.name = std::string(take_word(line)), .run = [](Case& /*c*/) {
                           throw Refusal("only an interpreter can run a Python property");
                         }};
    property.may_hang = take_word(line) == "1";
    while (!trim(line).empty()) property.devices.emplace_back(take_word(line));
    set_python_file(property.name, file);
    register_property(std::move(property));
  }
}

}  // namespace

void take_python_files(std::vector<std::string>& arguments) {
  std::erase_if(arguments, [](const std::string& word) {
    const bool is_file = word.ends_with(".py") && !word.starts_with('-');
    if (is_file) taken_files().push_back(word);
    return is_file;
  });
  if (!taken_files().empty() && has_taken_program()) throw Refusal("name either Python files or a program");
  if (!taken_files().empty()) clear_targets();
  for (const std::string& file : taken_files()) register_properties_of(file);
}

const std::vector<std::string>& python_files_taken() { return taken_files(); }

std::string corpus_of_targets() {
  if (taken_files().empty()) return has_taken_program() ? "" : default_corpus();
  return std::filesystem::path(taken_files().front()).replace_filename("corpus");
}

}  // namespace warpfuzz
