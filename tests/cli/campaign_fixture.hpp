#pragma once

#include <csignal>
#include <map>
#include <string>

#include "cli/program.hpp"
#include "support/files.hpp"

namespace warpfuzz {

/// The text of files, by their paths within a folder.
using Files = std::map<std::string, std::string>;

class CampaignProgram : public Program {
 protected:
  /// Those in a subfolder of the test's own whose names end so. Files may come and go meanwhile.
  Files files_in(const std::string& subfolder, const std::string& ending = ".case") const {
    namespace fs = std::filesystem;
    Files files;
    if (!fs::exists(folder / subfolder)) return files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder / subfolder)) {
      if (entry.path().string().ends_with(ending) && entry.is_regular_file())
        files[entry.path().lexically_relative(folder / subfolder)] = read_file(entry.path());
    }
    return files;
  }

  /// Runs a campaign until `condition` holds, however slow the machine, and then interrupts it.
  Result fuzz_until(const std::string& arguments, const std::function<bool()>& condition,
                    const std::string& environment = "") {
    std::filesystem::remove(folder / "stdout");
    std::filesystem::remove(folder / "stderr");
    const pid_t campaign = start("fuzz --jobs 1 " + arguments, environment);
    EXPECT_TRUE(eventually([&] { return has_printed("stdout", "fuzzing") && condition(); }));
    kill(campaign, SIGINT);
    return finish(campaign);
  }

  /// Leaves at least this many cases in warpfuzz-out/corpus.
  void grow_corpus(size_t cases) {
    fuzz_until("maze.walk+sound --seed 1", [&] { return files_in("warpfuzz-out/corpus").size() >= cases; });
  }

  /// The text of a case of the maze that is edited by hand, and so has no digest.
  static std::string walk_case(const std::string& variant, const std::string& choices) {
    return "warpfuzz case 1\ntarget maze.walk+" + variant + "\nchoices {\n" + choices + "\n}\n";
  }
};

}  // namespace warpfuzz
