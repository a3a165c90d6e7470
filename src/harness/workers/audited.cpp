#include "harness/workers/audited.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/installation.hpp"

namespace warpfuzz {

std::pair<const std::string, std::string> auditor_variable() {
  constexpr std::string_view kAuditor = "lib/warpfuzz/libwarpfuzz-redirect.so";
  // The loader skips a longer entry without a word.
  constexpr size_t kMaxPath = 254;
  const std::filesystem::path home = home_with(kAuditor);
  if (home.empty())
    throw Refusal(fmt::format(
        "this program cannot find {}; use 'run' of the installed warpfuzz, or build this one again",
        kAuditor));
  const std::string path = home / kAuditor;
  if (path.size() > kMaxPath || path.find(':') != std::string::npos)
    throw Refusal(
        fmt::format("the dynamic loader cannot use {}; move warpfuzz to a shorter path with no colon", path));
  const std::string others = environment_variable("LD_AUDIT");
  return {"LD_AUDIT", others.empty() || others == path ? path : path + ":" + others};
}

}  // namespace warpfuzz
