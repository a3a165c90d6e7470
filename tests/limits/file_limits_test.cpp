#include <filesystem>
#include <fstream>

#include "cli/program.hpp"
#include "limits/resource_caps.hpp"

/// The limits on files in docs/limits.md, met through the command line.
namespace warpfuzz {
namespace {

using namespace std::string_literals;

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr uint64_t kTooManyValues = 64 * kMiB + 1;
constexpr const char* kCaseStart = "warpfuzz case 1\ntarget dense.softmax\nchoices {\n";

std::string repeated(const std::string& text, size_t times) {
  std::string whole;
  for (size_t i = 0; i < times; ++i) whole += text;
  return whole;
}

class FileLimit : public Program {
 protected:
  /// With a `size`, the rest is zeros that take no room on the disk.
  void put(const std::string& name, const std::string& start, uint64_t size = 0) {
    std::ofstream(folder / name, std::ios::binary) << start;
    if (size != 0) std::filesystem::resize_file(folder / name, size);
  }

  void expect_refusal(const std::string& arguments, const std::string& words) {
    const Result result = run(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, ::testing::HasSubstr(words)) << arguments;
  }
  void expect_refused_input(const std::string& name, const std::string& words) {
    expect_refusal("replay dense.softmax --input " + name, words);
  }

 private:
  testing::ResourceCaps caps_;
};

TEST_F(FileLimit, AFileThatIsTooLargeIsNotRead) {
  put("huge", "", 4096 * kMiB + 1);
  put("huge.case", "", 4096 * kMiB + 1);
  expect_refused_input("huge", "huge: it is over the limit of 2048 MiB");
  expect_refusal("replay huge.case", "huge.case: it is over the limit of 4096 MiB");
  expect_refusal("check dense.softmax --suppressions huge", "over the limit of 64 MiB");
  expect_refusal("check dense.softmax --baseline huge", "over the limit of 64 MiB");
  expect_refusal("check dense.softmax --suppressions /dev/zero", "over the limit of 64 MiB");
}

TEST_F(FileLimit, ARecordThatIsTooLargeIsSkippedAndKept) {
  ASSERT_EQ(run("check dense.add_row_sum+tail-read --seed 1").status, 1);
  const std::string huge = "warpfuzz-out/records/runs/huge.json";
  put(huge, "{", 1024 * kMiB + 1);
  const Result report = run("report --format markdown");
  EXPECT_THAT(report.err, ::testing::HasSubstr("huge.json: it is over the limit of 1024 MiB"));
  EXPECT_THAT(report.out, ::testing::HasSubstr("out-of-bounds"));
  EXPECT_EQ(std::filesystem::file_size(folder / huge), 1024 * kMiB + 1);
}

TEST_F(FileLimit, TooManyValuesAreRefusedBeforeTheyAreExpanded) {
  const std::string message = "67108865 values are over the limit of 67108864";
  put("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n9 9 67108865\n1 1\n");
  expect_refused_input("a.mtx", message);

  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (67108865,)}";
  put("a.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header,
      10 + header.size() + kTooManyValues);
  expect_refused_input("a.npy", message);

  std::string hicsr = "Hi\001Compsd\0\0\0\0\0\0\0"s;
  for (const uint64_t field : std::initializer_list<uint64_t>{4, 0, 4, 0, 4, 1, 1, kTooManyValues})
    hicsr.append(reinterpret_cast<const char*>(&field), sizeof field);
  put("a.hicsr", hicsr, hicsr.size() + 8 + 8 * kTooManyValues + 8);
  expect_refused_input("a.hicsr", message);
}

TEST_F(FileLimit, AHugeShapeIsRefusedBeforeItIsFilled) {
  put("a.mtx", "%%MatrixMarket matrix coordinate real general\n2147483648 1 0\n");
  expect_refused_input("a.mtx", "outside 0 to 2147483647");
  put("a.mtx", "%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 1\n1 1 1\n");
  expect_refused_input("a.mtx", "--memory-cap");
}

TEST_F(FileLimit, OperandsAreLimitedInLengthAndNumber) {
  put("long.txt", std::string(100'001, '9'));
  expect_refused_input("long.txt", "over the limit of 100000 digits");
  put("many.txt", repeated("0\n", kMiB + 1));
  expect_refused_input("many.txt", "over the limit of 1048576 numbers");
}

TEST_F(FileLimit, ACaseIsLimitedInNestingAndChoices) {
  put("deep.case", kCaseStart + repeated("a {\n", 100'000));
  expect_refusal("replay deep.case", "over the limit of 1000 spans");
  put("long.case", kCaseStart + repeated("a=0\n", kMiB + 1));
  expect_refusal("replay long.case", "over the limit of 1,048,576 choices");
}

TEST_F(FileLimit, ACarriageReturnAloneEndsALine) {
  put("rules", "# A comment.\r\n\rkind=nothing\r");
  expect_refusal("check dense.softmax --suppressions rules", "rules:3: 'nothing' matches no kind");
}

TEST_F(FileLimit, JsonIsLimitedInNesting) {
  put("deep.json", "{\"findings\":" + std::string(kMiB, '['));
  expect_refusal("check dense.softmax --baseline deep.json", "over the limit of 32");
}

TEST_F(FileLimit, ANumberInJsonIsNotCutToFit) {
  put("huge.json", R"({"version": 1e30, "findings": []})");
  expect_refusal("check dense.softmax --baseline huge.json", "not a whole number");
}

}  // namespace
}  // namespace warpfuzz
