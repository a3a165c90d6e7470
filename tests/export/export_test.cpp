#include <filesystem>

#include "cli/program.hpp"
#include "support/files.hpp"

// With no card, `warpfuzz run` stands in for one: a reproducer must show there what it was made for.
namespace warpfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

class Export : public Program {
 protected:
  Result shell(const std::string& command) { return finish(start_shell(command)); }

  Result export_first_finding(const std::string& binary, const std::string& target) {
    const Result found = run_shell(shell_quote(binary) + " check --no-corpus --seed 1 " + target);
    if (found.findings.empty()) throw std::runtime_error(found.out + found.err);
    return shell(shell_quote(binary) + " export -o out " + found.findings[0].at("case"));
  }

  std::string source() const { return read_file(folder / "out/reproducer.cu"); }

  Result build_and_run() {
    const Result built =
        shell(NVCC " -Werror all-warnings -Xcompiler=-Wall,-Werror -o out/reproducer out/reproducer.cu");
    if (built.status != 0) throw std::runtime_error(built.err);
    return shell(shell_quote(WARPFUZZ_BINARY) + " run --out again --json result.json -- out/reproducer");
  }

  std::string report() {
    shell(shell_quote(WARPFUZZ_BINARY) + " report -o report.md");
    return read_file(folder / "report.md");
  }
};

TEST_F(Export, AWrongResultFailsUntilTheKernelIsMended) {
  ASSERT_EQ(export_first_finding(SAMPLE_PROPERTIES, "export.wrong_float").status, 0);
  EXPECT_THAT(source(), HasSubstr("values<float>({0.25f, 0.2f})"));
  EXPECT_THAT(source(), Not(HasSubstr("unrelated")));
  EXPECT_THAT(report(), HasSubstr(" export -o reproducer warpfuzz-out/findings/export.wrong_float/"));
  const Result wrong = build_and_run();
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, HasSubstr("got 1000.09"));
  EXPECT_THAT(wrong.out, HasSubstr("FAILED: \"half\"\\ differs"));

  std::string mended = source();
  mended.replace(mended.find("0f447A0000"), 10, "0f00000000");
  write_file_atomically(folder / "out/reproducer.cu", mended);
  const Result right = build_and_run();
  EXPECT_EQ(right.status, 0);
  EXPECT_THAT(right.out, HasSubstr("the result is right"));
}

TEST_F(Export, PointersInDataManagedMemoryAndLargeDataCarryOver) {
  ASSERT_EQ(export_first_finding(SAMPLE_PROPERTIES, "export.pointers").status, 0);
  EXPECT_EQ(std::filesystem::file_size(folder / "out/data-1.bin"), 20000);
  EXPECT_THAT(source(), HasSubstr("{42, 42}"));
  const Result result = build_and_run();
  EXPECT_THAT(result.findings, testing::IsEmpty());
  EXPECT_THAT(result.out, HasSubstr("FAILED: the two differ does not hold"));
}

TEST_F(Export, UntouchedManagedMemoryStaysUnsetAndAPointerMayLieOutsideItsBuffer) {
  ASSERT_EQ(export_first_finding(SAMPLE_PROPERTIES, "export.unset_managed").status, 0);
  EXPECT_THAT(source(), HasSubstr(".put(0, flags_buffer - 4)"));
  EXPECT_EQ(build_and_run().only_finding().at("kind"), "uninitialized-read");
}

TEST_F(Export, StreamsKeepTheirOrderAndTensorMapsAreMadeAnew) {
  ASSERT_EQ(export_first_finding(WARPFUZZ_BINARY, "plot.line_points+early-refill").status, 0);
  EXPECT_EQ(build_and_run().only_finding().at("kind"), "stream-race");
  std::filesystem::remove_all(folder / "out");
  ASSERT_EQ(export_first_finding(WARPFUZZ_BINARY, "dense.product+staging-reuse").status, 0);
  EXPECT_THAT(source(), HasSubstr("CU_TENSOR_MAP_DATA_TYPE_FLOAT16"));
  EXPECT_EQ(build_and_run().only_finding().at("kind"), "data-race");
}

TEST_F(Export, AProgramGivesItsFirstFindingOrTheOneThatIsNamed) {
  const std::string command = shell_quote(WARPFUZZ_BINARY) + " export -o out ";
  ASSERT_EQ(shell(command + "-- " + shell_quote(PROGRAM)).status, 0);
  EXPECT_THAT(source(), HasSubstr("--tool racecheck"));
  EXPECT_THAT(source(), Not(HasSubstr(".entry _Z5clear")));
  EXPECT_THAT(report(), HasSubstr(" export -o reproducer --signature 'use-after-free|clear|"));

  const Result again = shell(command + "-- " + shell_quote(PROGRAM));
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("already holds a reproducer.cu"));

  std::filesystem::remove_all(folder / "out");
  ASSERT_EQ(shell(command + "--signature use-after-free -- " + shell_quote(PROGRAM)).status, 0);
  EXPECT_EQ(build_and_run().findings.back().at("kind"), "use-after-free");
}

TEST_F(Export, WhatItCannotShowIsRefused) {
  const Result host = export_first_finding(SAMPLE_PROPERTIES, "export.host_only");
  EXPECT_EQ(host.status, 2);
  EXPECT_THAT(host.err, HasSubstr("lies in what the host's code does"));
  EXPECT_THAT(report(), Not(HasSubstr(" export -o")));
  EXPECT_THAT(export_first_finding(SAMPLE_PROPERTIES, "export.host_race").err,
              HasSubstr("this stream-race lies in what the host"));
  const Result none =
      shell(shell_quote(WARPFUZZ_BINARY) + " export -o out --signature hang -- " + shell_quote(PROGRAM));
  EXPECT_EQ(none.status, 2);
  EXPECT_THAT(none.err, HasSubstr("no such finding"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

}  // namespace
}  // namespace warpfuzz
