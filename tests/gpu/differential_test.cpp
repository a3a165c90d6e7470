// Holds the emulator to a GPU: instruction by instruction, and on the committed corpus.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "backend/gpu/gpu.hpp"
#include "cli/program.hpp"
#include "gpu/cards.hpp"
#include "instructions/emulated.hpp"
#include "instructions/recording.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"
#include "support/strings.hpp"

namespace warpfuzz::testing {
namespace {

struct Subject {
  Driver driver;
  std::string name;
};

std::string test_name(const ::testing::TestParamInfo<Subject>& info) {
  std::string name = info.param.name;
  std::ranges::replace_if(name, [](char c) { return c == '.' || c == '-'; }, '_');
  return name;
}

/// One for each file or folder there, but for planted defects.
std::vector<Subject> hardware_subjects(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.is_directory() ? entry.path().filename() : entry.path().stem());
  std::vector<Subject> subjects;
  for (const std::string& name : names) {
    if (name.find('+') == std::string::npos) subjects.push_back({Driver::Hardware, name});
  }
  return subjects;
}

std::filesystem::path forms_folder() { return source_folder() / "tests/instructions/forms"; }

std::vector<uint64_t> run_form(Backend& card, KernelId kernel, const Form& form) {
  const std::vector<uint64_t> inputs = input_words(form);
  std::vector<uint64_t> results(form.results.size() * form.cases());
  card.begin_case({});
  const std::array buffers = {card.allocate(8 * inputs.size() + 8, {}),
                              card.allocate(8 * results.size() + 8, {}),
                              card.allocate(form.cases() * kScratchBytesPerThread, {})};
  if (!inputs.empty()) card.write(buffers[0], std::as_bytes(std::span(inputs)));
  fill(card, buffers[1], std::byte{0}, 8 * results.size());
  launch(card, {.kernel = kernel,
                .shape = {{static_cast<uint32_t>(form.cases() / kThreadsPerBlock)}, {kThreadsPerBlock}},
                .parameters = std::as_bytes(std::span(buffers))});
  card.read(std::as_writable_bytes(std::span(results)), buffers[1]);
  for (const DeviceAddress buffer : buffers) card.release(buffer, {});
  card.end_case();
  return results;
}

Recording recording_of(const Form& form, const std::vector<uint64_t>& results) {
  Recording recording = {digest_of(results), std::vector<std::vector<uint64_t>>(form.cases())};
  for (size_t i = 0; i < results.size(); ++i) recording.cases[i % form.cases()].push_back(results[i]);
  return recording;
}

class InstructionForms : public ::testing::TestWithParam<Subject> {};

TEST_P(InstructionForms, GiveTheSameOnBoth) {
  const auto& [driver, table] = GetParam();
  if (const std::string reason = why_unavailable_in_process(driver); !reason.empty()) GTEST_SKIP() << reason;
  const std::unique_ptr<Backend> card =
      gpu::make_gpu({.on_finding = [](const Finding& finding) { ADD_FAILURE() << finding.message; }},
                    {.driver_file = file_of(driver)});
  if (card->capabilities().model.architecture() != 90) GTEST_SKIP() << "the emulator computes as sm_90 does";
  const std::vector<Form> forms = read_forms(forms_folder() / (table + ".txt"));
  ASSERT_FALSE(forms.empty());
  const ModuleId module = card->load_module(PtxImage(module_text(forms)).wrapper(), 0);
  for (size_t index = 0; index < forms.size(); ++index) {
    const Form& form = forms[index];
    const std::vector<uint64_t> results =
        run_form(*card, card->find_kernel(module, kernel_name(index)).value(), form);
    EXPECT_EQ(describe_differences(form, recording_of(form, results), emulate(form).results), "");
  }
  fmt::print("compared {} forms\n", forms.size());
}

INSTANTIATE_TEST_SUITE_P(StandIn, InstructionForms, ::testing::Values(Subject{Driver::StandIn, "memory"}),
                         test_name);
INSTANTIATE_TEST_SUITE_P(Hardware, InstructionForms, ::testing::ValuesIn(hardware_subjects(forms_folder())),
                         test_name);

/// Globs for a target and a line of `--digest-downloads`. The oracles judge these on each back end.
constexpr std::array kInexact = {
    // Floats that depend on the order of atomic additions, on approximate functions, or on fused products.
    "dense.add_row_sum *", "dense.reduce_* *", "dense.softmax *", "sparse.spmv* *", "sparse.spgemm* *.values",
    "sparse.repeatable *.values", "sparse.transposed_product *.values",
    // Records that claim their places by atomic additions, and so lie in the order of arrival.
    "plot.f1 *", "plot.line_points *", "plot.match *", "plot.same_result *", "plot.scatter *",
    "plot.seven_tables *", "plot.sort *", "plot.transfers *"};

bool may_differ(const std::string& target, const std::string& line) {
  return std::ranges::any_of(kInexact,
                             [&](const char* glob) { return matches_glob(glob, target + " " + line); });
}

class Corpus : public Program, public ::testing::WithParamInterface<Subject> {
 protected:
  /// A line for each download of each case, with its hash.
  std::vector<std::string> downloads(const std::string& environment, const std::string& options) {
    const Result result =
        run_shell(fmt::format("{} {} replay --digest-downloads {} {}", environment,
                              shell_quote((build_folder() / "warpfuzz").string()),
                              shell_quote((source_folder() / "corpus" / GetParam().name).string()), options));
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    std::vector<std::string> lines;
    for (const std::string_view line : split_lines(result.out)) {
      if (line.starts_with("download ")) lines.emplace_back(line);
    }
    return lines;
  }
};

TEST_P(Corpus, GivesTheSameOnBoth) {
  const auto& [driver, target] = GetParam();
  if (const std::string reason = why_unavailable(driver); !reason.empty()) GTEST_SKIP() << reason;
  const std::string environment =
      driver == Driver::StandIn ? "LD_LIBRARY_PATH=" + shell_quote(stand_in_folder().string()) : "";
  const std::vector<std::string> emulated = downloads("", "");
  const std::vector<std::string> real = downloads(environment, "--backend gpu --no-managed-memory");
  ASSERT_FALSE(emulated.empty());
  ASSERT_EQ(real.size(), emulated.size());
  size_t same = 0;
  for (size_t i = 0; i < real.size(); ++i) {
    same += real[i] == emulated[i] ? 1 : 0;
    EXPECT_TRUE(real[i] == emulated[i] || may_differ(target, real[i])) << real[i];
  }
  fmt::print("{}: {} of {} downloads are the same bit for bit\n", target, same, real.size());
}

INSTANTIATE_TEST_SUITE_P(StandIn, Corpus, ::testing::Values(Subject{Driver::StandIn, "bignum.add"}),
                         test_name);
INSTANTIATE_TEST_SUITE_P(Hardware, Corpus, ::testing::ValuesIn(hardware_subjects(source_folder() / "corpus")),
                         test_name);

}  // namespace
}  // namespace warpfuzz::testing
