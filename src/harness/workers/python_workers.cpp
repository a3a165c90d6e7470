#include "harness/workers/python_workers.hpp"

#include <map>

#include "cuda/loader/rendezvous.hpp"
#include "harness/workers/audited.hpp"

namespace warpfuzz {
namespace {

std::map<std::string, std::string>& python_files() {
  static std::map<std::string, std::string> by_target;
  return by_target;
}

}  // namespace

ChildCommand python_worker_command(const std::string& file, const std::vector<std::string>& arguments) {
  const std::string chosen = environment_variable("WARPFUZZ_PYTHON");
  const std::string python = chosen.empty() ? "python3" : chosen;
  // A case must repeat in another worker, and each job has one core.
  ChildCommand command = {.file = python,
                          .arguments = {python, "-m", "warpfuzz._worker"},
                          .variables = {auditor_variable(),
                                        {run::kPropertyFileVariable, file},
                                        {"PYTHONHASHSEED", "0"},
                                        {"OMP_NUM_THREADS", "1"},
                                        {"PYTHONUNBUFFERED", "1"}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

void set_python_file(const std::string& target, const std::string& file) { python_files()[target] = file; }

const std::string* python_file_of(const std::string& target) {
  const auto found = python_files().find(target);
  return found == python_files().end() ? nullptr : &found->second;
}

}  // namespace warpfuzz
