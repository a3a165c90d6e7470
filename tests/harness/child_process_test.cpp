#include "support/child_process.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <thread>

#include "reports/scratch_folder.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

ChildCommand shell(const std::string& script) { return {"sh", {"sh", "-c", script}}; }

TEST(ChildProcesses, GiveTheirStatusAsAShellDoes) {
  EXPECT_EQ(shell_status(ChildProcess(shell("exit 3")).wait()), 3);
  EXPECT_EQ(shell_status(ChildProcess(shell("kill -KILL $$")).wait()), 128 + SIGKILL);
}

TEST(ChildProcesses, GetTheirVariablesAndDescriptors) {
  const ScratchFolder folder;
  const int file = open((folder / "output").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  ChildCommand command = shell(R"(printf '%s\n' "$HOME" "$NEW" "$PATH")");
  command.variables = {{"HOME", "a b"}, {"NEW", "c=d"}};
  command.descriptors = {{STDOUT_FILENO, file}};
  EXPECT_EQ(ChildProcess(command).wait(), 0);
  close(file);
  EXPECT_EQ(read_file(folder / "output"), "a b\nc=d\n" + environment_variable("PATH") + "\n");
}

TEST(ChildProcesses, AMissingProgramIsRefusedWithTheCause) {
  EXPECT_THAT([] { const ChildProcess child({"/absent/program", {"program"}}); },
              testing::ThrowsMessage<Refusal>(testing::HasSubstr("cannot run program: No such file")));
}

TEST(ChildProcesses, EndWithTheirObject) {
  pid_t id = 0;
  {
    ChildProcess child(shell("exec sleep 1000"));
    id = child.id();
    EXPECT_EQ(child.poll(), std::nullopt);
  }
  EXPECT_NE(kill(id, 0), 0);
}

TEST(ChildProcesses, EndWithTheThreadThatStartedThem) {
  std::optional<ChildProcess> child;
  std::thread([&] { child.emplace(shell("exec sleep 20")); }).join();
  EXPECT_EQ(shell_status(child->wait()), 128 + SIGKILL);
}

}  // namespace
}  // namespace warpfuzz
