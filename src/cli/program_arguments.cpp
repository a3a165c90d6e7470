#include "cli/program_arguments.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fstream>
#include "harness/session/targets.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

FuzzedProgram& given() {
  static FuzzedProgram program;
  return program;
}

/// No target has a slash, and no case is an ELF file.
bool is_program(const std::string& word) {
  std::string magic(4, '\0');
  return word.find('/') != std::string::npos && std::filesystem::is_regular_file(word) &&
         std::ifstream(word).read(magic.data(), 4) && magic == "\177ELF";
}

/// Many programs choose their reader by the extension, so the file gets that of the examples if they agree.
void add_extension(const std::vector<std::string>& examples, std::vector<std::string>& command) {
  std::set<std::string> extensions;
  for (const std::string& path : examples) extensions.insert(std::filesystem::path(path).extension());
  const std::string& extension = *extensions.begin();
  if (extensions.size() != 1 || placeholders_in("@@" + extension).front().extension != extension) return;
  for (std::string& word : command) word += word.ends_with("@@") ? extension : "";
}

}  // namespace

void take_program(std::vector<std::string>& arguments, bool may_be_fixed) {
  const auto separator = std::ranges::find(arguments, "--");
  if (arguments.end() - separator < 2) return;
  const auto names_input = [](const std::string& word) {
    return word.starts_with("--inputs") || word == "--stdin";
  };
  const auto has_placeholder = [](const std::string& word) { return !placeholders_in(word).empty(); };
  if (std::none_of(arguments.begin(), separator, names_input) &&
      std::none_of(separator, arguments.end(), has_placeholder) &&
      !(may_be_fixed && is_program(separator[1])))
    return;
  given().command.assign(separator + 1, arguments.end());
  arguments.erase(separator, arguments.end());
}

bool has_taken_program() { return !given().command.empty(); }

void declare_program_options(OptionList& options) {
  options.value("--inputs", "DIR", "Example files for a whole program: -- PROGRAM @@ @int:LOW:HIGH",
                given().inputs);
  options.flag("--stdin",
               "The program reads the file from its standard input; implied by --inputs with no @@",
               [] { given().reads_stdin = true; });
}

void register_program() {
  FuzzedProgram program = given();
  if (program.command.empty()) {
    if (!program.inputs.empty() || program.reads_stdin)
      throw Refusal("--inputs and --stdin go with a program, as in: fuzz --inputs DIR -- ./program @@");
    return;
  }
  if (!program.inputs.empty()) {
    add_extension(example_files(program.inputs), program.command);
    program.reads_stdin = program.reads_stdin || !program.file_extension();
  }
  clear_targets();
  register_property(
      {program.target(), [](Case& /*c*/) { throw Refusal("only its own process can run a program"); }});
  set_fuzzed_program(std::move(program));
}

std::vector<std::string> program_words() {
  const FuzzedProgram* program = fuzzed_program();
  if (program == nullptr) return {};
  std::vector<std::string> words = program->command;
  words.insert(words.begin(), "--");
  if (program->reads_stdin) words.insert(words.begin(), "--stdin");
  return words;
}

}  // namespace warpfuzz
