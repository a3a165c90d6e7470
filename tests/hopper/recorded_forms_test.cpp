#include "cli/program.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

class HopperForms : public Program, public testing::WithParamInterface<const char*> {};

TEST_P(HopperForms, GiveTheBitsOfTheCardAndNoFinding) {
  const Result result =
      run_shell(shell_quote(WARPFUZZ_PROGRAM) + " run -- " + shell_quote(FORMS_PROGRAM) + " " + GetParam());
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, read_file(std::string(RECORDINGS "/") + GetParam() + ".txt"));
}

INSTANTIATE_TEST_SUITE_P(Recorded, HopperForms,
                         testing::Values("products", "tensor_copies", "reductions", "clusters"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace warpfuzz
