// The commands, options and JSON keys that scripts rely on. The lists may grow, and must not shrink.
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/program.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using Words = std::set<std::string>;
using Lists = std::map<std::string, Words>;

/// The file has lines such as "list: --json --planted". A name may have several lines.
Lists lists_in(const std::string& name) {
  Lists lists;
  const std::string text = read_file(SAMPLES "/" + name);
  for (std::string_view line : split_lines(text)) {
    const size_t colon = line.find(':');
    if (line.starts_with('#') || colon == std::string_view::npos) continue;
    Words& words = lists[std::string(line.substr(0, colon))];
    for (line.remove_prefix(colon + 1); !line.empty();) words.emplace(take_word(line));
  }
  return lists;
}

/// Such as "--cases" for "  --cases N   Random cases". A line may name a short form too.
Words options_in(std::string_view help) {
  Words options;
  for (std::string_view line : split_lines(help)) {
    line = trim(line);
    if (!line.starts_with('-')) continue;
    std::string names(line.substr(0, line.find("  ")));
    std::ranges::replace(names, ',', ' ');
    for (std::string_view rest = names; rest.starts_with('-');) options.emplace(take_word(rest));
  }
  options.erase("-h");
  options.erase("--help");
  return options;
}

/// Such as "launch.grid". The members of a list's objects count as the list's.
void add_keys(const nlohmann::json& json, const std::string& prefix, Words& keys) {
  for (size_t i = 0; json.is_array() && i < json.size(); ++i) add_keys(json[i], prefix, keys);
  if (!json.is_object()) return;
  for (const auto& member : json.items()) {
    keys.insert(prefix + member.key());
    if (member.key() != "findings") add_keys(member.value(), prefix + member.key() + ".", keys);
  }
}

Words keys_in(const std::string& path) {
  Words keys;
  add_keys(nlohmann::json::parse(read_file(path)), "", keys);
  return keys;
}

/// The words within backticks or blocks of code in the manual.
Words documented_words() {
  Words words;
  for (const auto& page : std::filesystem::directory_iterator(DOCS)) {
    bool is_code = false;
    std::string word;
    for (const char c : read_if_present(page.path())) {
      const bool continues = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-';
      if (continues && is_code) word += c;
      if (!continues) words.insert(std::exchange(word, {}));
      if (c == '`') is_code = !is_code;
    }
  }
  return words;
}

using Interface = Program;

TEST_F(Interface, HasTheListedCommandsAndOptions) {
  Lists found;
  const std::string usage = run("--help").out;
  for (std::string_view line : split_lines(std::string_view(usage).substr(0, usage.find("Example:")))) {
    if (!line.starts_with("  ")) continue;
    const std::string command(take_word(line));
    found[command] = options_in(run(command + " --help").out);
  }
  EXPECT_EQ(found, lists_in("options.txt"));
}

TEST_F(Interface, WritesTheListedKeys) {
  std::filesystem::copy(SAMPLES "/version-1", folder.path(), std::filesystem::copy_options::recursive);
  Lists found;
  for (const std::string command :
       {"list", "doctor", "status campaign", "report campaign",
        "check pinned.kernel --corpus campaign/findings --cases 0 --baseline results.json",
        "fuzz pinned.kernel --out campaign --jobs 1 --stop-at-first", "replay choices.case",
        "minimize choices.case", "corpus add choices.case --corpus kept", "run true",
        "mutate pinned.kernel --cases 1"}) {
    run(command, "CUDA_VISIBLE_DEVICES=");
    Words& keys = found[command.substr(0, command.find(' '))] = keys_in(folder / "result.json");
    // These depend on the machine's driver.
    for (const char* key : {"driver", "driver_cuda_version"}) keys.erase(key);
  }
  found["a finding"] = keys_in(folder / "finding.json");
  EXPECT_EQ(found, lists_in("json-keys.txt"));
}

TEST_F(Interface, IsAllInTheManual) {
  const Words documented = documented_words();
  for (const char* name : {"options.txt", "json-keys.txt"}) {
    for (const auto& [owner, words] : lists_in(name)) {
      for (const std::string& word : words)
        EXPECT_TRUE(documented.contains(word.substr(word.rfind('.') + 1))) << word << " of " << owner;
    }
  }
}

}  // namespace
}  // namespace warpfuzz
