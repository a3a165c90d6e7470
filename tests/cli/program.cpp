#include "cli/program.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string text_of(const nlohmann::json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> lines;
  for (const nlohmann::json& element : value) lines.push_back(text_of(element));
  return join(lines, "\n");
}

Fields fields_of(const nlohmann::json& object) {
  Fields fields;
  for (const auto& member : object.items()) fields[member.key()] = text_of(member.value());
  return fields;
}

}  // namespace

Fields Result::only_finding() const {
  if (status != 1 || findings.size() != 1) throw std::runtime_error("expected one finding in:\n" + out + err);
  return findings[0];
}

pid_t Program::start_shell(const std::string& command) {
  std::filesystem::remove(folder / "result.json");
  const std::string script =
      "cd " + shell_quote(folder.path()) + " && exec env " + command + " >stdout 2>stderr";
  const pid_t process = fork();
  if (process != 0) return process;
  setpgid(0, 0);
  execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
  _exit(127);
}

Result Program::finish(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  Result result = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                   read_file(folder / "stdout"), read_file(folder / "stderr")};
  if (!std::filesystem::exists(folder / "result.json")) return result;
  const nlohmann::json json = nlohmann::json::parse(read_file(folder / "result.json"));
  result.summary = fields_of(json);
  for (const nlohmann::json& finding : json.at("findings")) result.findings.push_back(fields_of(finding));
  return result;
}

Result Program::run_shell(const std::string& command) {
  return finish(start_shell(command + " --json result.json"));
}

bool Program::has_printed(const std::string& file, const std::string& text) const {
  return std::filesystem::exists(folder / file) && read_file(folder / file).find(text) != std::string::npos;
}

bool Program::eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 6000 && !condition(); ++attempt) usleep(10000);
  return condition();
}

}  // namespace warpfuzz
