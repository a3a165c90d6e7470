#include "gpu/cards.hpp"

#include <cstdlib>

#include "backend/gpu/gpu.hpp"
#include "backend/gpu/survey.hpp"

namespace warpfuzz::testing {

std::filesystem::path build_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path();
}

std::filesystem::path source_folder() {
  const std::filesystem::path packed = build_folder().parent_path();
  return std::filesystem::exists(packed / "tests/gpu/real_size") ? packed : WARPFUZZ_SOURCE_FOLDER;
}

std::filesystem::path stand_in_folder() { return build_folder() / "tests/gpu/emulated"; }

std::string file_of(Driver driver) {
  return driver == Driver::StandIn ? std::string(stand_in_folder() / gpu::kDriverFile) : gpu::kDriverFile;
}

std::string why_unavailable(Driver driver) {
  if (driver == Driver::StandIn) return "";
  static const std::string problem = gpu::survey_gpus(false).problem;
  if (!problem.empty() && std::getenv("WARPFUZZ_REQUIRE_GPU") != nullptr) ADD_FAILURE() << problem;
  return problem;
}

std::string why_unavailable_in_process(Driver driver) {
  static std::optional<Driver> loaded;
  if (loaded && loaded != driver) return "this process has loaded the other driver; run the test alone";
  std::string problem = why_unavailable(driver);
  if (problem.empty()) loaded = driver;
  return problem;
}

}  // namespace warpfuzz::testing
