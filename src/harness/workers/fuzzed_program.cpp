#include "harness/workers/fuzzed_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "cuda/loader/rendezvous.hpp"
#include "harness/workers/audited.hpp"
#include "harness/workers/sanitizers.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFile = "@@";
constexpr std::string_view kNumber = "@int:";

std::optional<FuzzedProgram> chosen_program;

/// Workers are killed, so the supervisor owns the folder in which they write their input files.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / "warpfuzz-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw Refusal(fmt::format("cannot make {}: {}", path_, std::strerror(errno)));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Placeholder number_at(const std::string& argument, size_t begin) {
  Placeholder number = {.begin = begin};
  const char* const end = argument.data() + argument.size();
  std::from_chars_result read = std::from_chars(&argument[begin + kNumber.size()], end, number.low);
  const bool has_low = read.ec == std::errc{} && *read.ptr == ':';
  if (has_low) read = std::from_chars(read.ptr + 1, end, number.high);
  const bool goes_on =
      (*read.ptr == 'e' || *read.ptr == '.') && std::isdigit(static_cast<unsigned char>(read.ptr[1])) != 0;
  if (!has_low || read.ec != std::errc{} || goes_on || number.low > number.high)
    throw Refusal(
        fmt::format("'{}' should be like @int:1:64, with two whole numbers and the lower first", argument));
  number.end = static_cast<size_t>(read.ptr - argument.data());
  return number;
}

Placeholder file_at(const std::string& argument, size_t begin) {
  const size_t rest = begin + kFile.size();
  size_t end = rest;
  while (argument[rest] == '.' &&
         (std::isalnum(static_cast<unsigned char>(argument[end])) != 0 || argument[end] == '.'))
    ++end;
  return {begin, end, true, argument.substr(rest, end - rest)};
}

}  // namespace

std::vector<Placeholder> placeholders_in(const std::string& argument) {
  for (const char* unknown : {"@float:", "@double:", "@real:", "@uint:", "@str:"}) {
    if (argument.find(unknown) != std::string::npos)
      throw Refusal(fmt::format("there is no placeholder {}, only @@ and @int:LOW:HIGH", unknown));
  }
  std::vector<Placeholder> found;
  for (size_t at = 0;
       (at = std::min(argument.find(kFile, at), argument.find(kNumber, at))) != std::string::npos;) {
    found.push_back(argument.compare(at, kFile.size(), kFile) == 0 ? file_at(argument, at)
                                                                   : number_at(argument, at));
    at = found.back().end;
  }
  return found;
}

std::string FuzzedProgram::target() const {
  std::string name = fs::path(command.front()).filename();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return "program." + name;
}

std::optional<std::string> FuzzedProgram::file_extension() const {
  for (const std::string& argument : command) {
    for (const Placeholder& placeholder : placeholders_in(argument)) {
      if (placeholder.is_file) return placeholder.extension;
    }
  }
  return std::nullopt;
}

std::vector<std::string> example_files(const std::string& inputs) {
  std::vector<std::string> files;
  try {
    if (!fs::exists(inputs)) throw Refusal(fmt::format("there is no file or folder {}", inputs));
    if (!fs::is_directory(inputs)) files.push_back(inputs);
    for (auto entry = files.empty() ? fs::recursive_directory_iterator(inputs)
                                    : fs::recursive_directory_iterator();
         entry != end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
    for (const std::string& file : files) {
      if (fs::file_size(file) > kMostFileBytes)
        throw Refusal(fmt::format("{} is over the limit of {}; small examples fuzz far better", file,
                                  counted(kMostFileBytes, "byte")));
    }
  } catch (const fs::filesystem_error& error) {
    throw Refusal(fmt::format("cannot read {}: {}", inputs, error.code().message()));
  }
  if (files.empty())
    throw Refusal(fmt::format("{} holds no file; put a small input that the program accepts there", inputs));
  std::ranges::sort(files);
  return files;
}

void set_fuzzed_program(FuzzedProgram program) { chosen_program = std::move(program); }

const FuzzedProgram* fuzzed_program() { return chosen_program ? &*chosen_program : nullptr; }

ChildCommand program_worker_command(const std::vector<std::string>& arguments) {
  static const ScratchFolder kScratch;
  const FuzzedProgram& program = *fuzzed_program();
  const auto auditor = auditor_variable();
  // The auditor finds it by this name, so that its path may hold blanks.
  const std::string preload =
      fmt::format("{}:{}", run::kForkServerLibrary, environment_variable("LD_PRELOAD"));
  ChildCommand command = {
      .file = program.command.front(), .arguments = program.command, .variables = sanitizer_options()};
  command.variables["ASAN_OPTIONS"].insert(0, "verify_asan_link_order=0:");
  command.variables.insert({auditor,
                            {"LD_PRELOAD", preload},
                            {run::kWorkerVariable, join(arguments, "\n")},
                            {kInputsVariable, program.inputs},
                            {kScratchVariable, kScratch.path()},
                            {kStdinVariable, program.reads_stdin ? "1" : ""}});
  return command;
}

std::vector<Choices> example_cases() {
  std::vector<Choices> cases;
  if (!chosen_program || chosen_program->inputs.empty()) return cases;
  for (const std::string& path : example_files(chosen_program->inputs))
    cases.push_back({{.type = ChoiceType::Bytes, .label = std::string(kFileLabel), .text = read_file(path)}});
  return cases;
}

std::string_view rejection_advice() {
  return chosen_program
             ? "; give --inputs that the program accepts with status 0, and see 'run' for why it does not"
             : "";
}

std::string input_file_beside(const std::string& case_path) {
  return fs::path(case_path).replace_extension(".input" + fuzzed_program()->file_extension().value_or(""));
}

void save_input_file(const Choices& choices, const std::string& case_path) {
  const auto file = std::ranges::find(choices, kFileLabel, &Choice::label);
  if (fuzzed_program() != nullptr && file != choices.end())
    write_file_atomically(input_file_beside(case_path), file->text);
}

}  // namespace warpfuzz
