#include <gmock/gmock.h>

#include "model/function_names.hpp"
#include "reports/output/json.hpp"
#include "reports/output/junit.hpp"
#include "reports/output/text.hpp"
#include "reports/scratch_folder.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Finding overrun(const std::string& file, uint32_t line, const std::string& type = "float") {
  const std::string kernel = "void dense::sum<" + type + ">(" + type + " const*, int)";
  const Site read = {
      .role = "read",
      .stack = {{"__ldg(float const*)", "/usr/local/cuda/bin/../include/sm_32_intrinsics.hpp", 9, 30},
                {kernel, file, line, 30}},
      .thread = ThreadPosition{{2, 0, 0}, {5, 1, 0}}};
  return {.kind = FindingKind::OutOfBounds,
          .message = "read past the end",
          .kernel = kernel,
          .launch = LaunchShape{{3, 1, 1}, {32, 2, 1}, 64},
          .sites = {read}};
}

TEST(FunctionNames, LoseReturnTypesArgumentsAndParameters) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {"plain", "plain"},
      {"void ns::sum<float, 4>(float const*, int)", "ns::sum"},
      {"unsigned long (anonymous namespace)::f<A<int> >(A<int>)", "f"},
      {"std::enable_if<(3)>(2), void>::type g<3>()", "g"},
      {"Box<int>::get() const", "Box::get"},
      {"bool operator< <int>(A<int>, A<int>)", "operator<"},
      {"A operator+<int>(A, A)", "operator+"},
      {"A::operator<<(int)", "A::operator<<"},
      {"A::operator bool() const", "A::operator bool"},
      {"f(int)::{lambda(float)#1}::operator()(float) const", "f::{lambda}::operator()"},
      {"cooperator(int)", "cooperator"},
      {"name[abi:cxx11](int) [clone .cold]", "name"}};
  for (const auto& [demangled, plain] : names) EXPECT_EQ(plain_function_name(demangled), plain);
  EXPECT_EQ(instance_name("void ns::sum<float, 4>(float const*, int)"), "ns::sum<float, 4>");
}

TEST(Signatures, SurviveMovedLinesIndentationAndTemplateArguments) {
  const ScratchFolder folder;
  write_file_atomically(folder / "a.cu", "  total += x[i];\nother();\n");
  write_file_atomically(folder / "b.cu", "\r\n\r\n\ttotal  +=  x[i];\r\n");
  SourceLines sources;
  const std::string signature = signature_of(overrun(folder / "a.cu", 1), sources);
  EXPECT_EQ(signature, "out-of-bounds|dense::sum|total += x[i];");
  EXPECT_EQ(signature_of(overrun(folder / "b.cu", 3, "double"), sources), signature);
  EXPECT_NE(signature_of(overrun(folder / "a.cu", 2), sources), signature);
}

TEST(Signatures, FallBackToLineNumbersPtxLinesAndLabels) {
  SourceLines sources;
  EXPECT_EQ(signature_of(overrun("/missing/a.cu", 7), sources), "out-of-bounds|dense::sum|a.cu:7");
  Finding bare = overrun("", 0);
  bare.sites[0].stack = {{.ptx_line = 31}};
  EXPECT_EQ(signature_of(bare, sources), "out-of-bounds|dense::sum|PTX line 31");
  EXPECT_THAT(finding_to_text({.finding = bare}, sources, false), HasSubstr("-lineinfo"));
  EXPECT_EQ(signature_of({.kind = FindingKind::WrongResult, .kernel = "k", .label = "sums"}, sources),
            "wrong-result|sums");
}

TEST(FindingLogs, CountRepeatsAndKeepTargetsApart) {
  FindingLog log(Suppressions::parse("file=vendor/*", "rules"));
  EXPECT_NE(log.add(overrun("a.cu", 1), "x"), nullptr);
  EXPECT_EQ(log.add(overrun("a.cu", 1, "double"), "x"), nullptr);
  EXPECT_NE(log.add(overrun("a.cu", 1), "y"), nullptr);
  EXPECT_EQ(log.add(overrun("/src/vendor/b.cu", 1), "x"), nullptr);
  EXPECT_EQ(log.add(overrun("/src/vendor/b.cu", 1), "x"), nullptr);
  EXPECT_EQ(log.findings()[0].occurrences, 2);
  EXPECT_EQ(findings_tally(log), "2 findings, 1 suppressed");
}

TEST(SuppressionRules, MatchOnlyIfEveryFieldDoes) {
  const auto suppresses = [](const std::string& text) {
    return Suppressions::parse(text, "rules").match(overrun("/my src/dense/sum.cu", 3));
  };
  for (const char* text :
       {"kind=out-of-*", "kernel=sum", "kernel=dense::*", "kernel=sum<float>", "file=sum.cu",
        "file=\"/my src/*\"", "\xef\xbb\xbf# why\r\n\r\nkind=hang\r\nkernel=s?m file=dense/*.cu # ok\r\n"}) {
    EXPECT_TRUE(suppresses(text)) << text;
  }
  for (const char* text : {"", "kind=hang", "kernel=um", "kernel=sum<double>", "file=um.cu", "file=sm_32*",
                           "kind=out-of-bounds kernel=max", "# kernel=sum"}) {
    EXPECT_FALSE(suppresses(text)) << text;
  }
}

TEST(SuppressionRules, MistakesNameTheFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"kind=race", "matches no kind"}, {"data-race", "expected kind=GLOB"}, {"line=3", "expected kind=GLOB"},
      {"file=a file=b", "given twice"}, {"kernel=", "no pattern"},           {"file=\"a", "not closed"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { Suppressions::parse("kind=hang\n" + mistake.first, "my.supp"); },
                ThrowsMessage<Refusal>(testing::AllOf(HasSubstr("my.supp:2: "), HasSubstr(mistake.second))));
  }
}

TEST(FindingJson, RoundTripsOnOneLine) {
  Finding finding = overrun("a \"b\".cu", 3);
  finding.message = "two\nlines";
  finding.expected = "1";
  finding.unproven = true;
  finding.memory = "the tile";
  const std::string text = finding_to_json(finding);
  EXPECT_THAT(text, Not(HasSubstr("\n")));
  const Finding back = finding_from_json(text);
  EXPECT_EQ(finding_to_json(back), text);
  EXPECT_EQ(back.sites.at(0).stack.at(1).file, "a \"b\".cu");
  EXPECT_EQ(back.sites.at(0).thread->thread, (Dim3{5, 1, 0}));
  EXPECT_EQ(back.launch->dynamic_shared_bytes, 64);
  EXPECT_TRUE(back.unproven);
  EXPECT_EQ(back.memory, "the tile");
  for (const char* bad : {"", "[]", R"({"kind":"odd"})", R"({"kind":"hang","sites":[3]})"}) {
    EXPECT_THROW(finding_from_json(bad), Refusal) << bad;
  }
}

TEST(ResultsJson, HoldsTheBlamedPlaceAndSurvivesBadBytes) {
  FindingLog log;
  EXPECT_THAT(results_to_json(results_of("check", log)), HasSubstr(R"("findings": [])"));
  log.add(overrun("a.cu", 3), "dense.sum")->input = {"bad \xff byte"};
  JsonResults results = results_of("check", log);
  results.fields.emplace_back("seed", uint64_t{7});
  const std::string text = results_to_json(results);
  for (const char* part : {R"("signature": "out-of-bounds|dense::sum|a.cu:3")", "\n      \"file\": \"a.cu\"",
                           "\n      \"line\": 3", R"("target": "dense.sum")", R"("seed": 7)"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(FindingText, ShowsEveryPart) {
  const ScratchFolder folder;
  write_file_atomically(folder / "a.cu", "\n  total += x[i];\n");
  const ReportedFinding reported = {.finding = overrun(folder / "a.cu", 2),
                                    .target = "dense.sum",
                                    .input = {"n = 3", "x = \x1b[2J"},
                                    .device = "h100",
                                    .schedule = 4,
                                    .replay_command = "warpfuzz replay a.case"};
  SourceLines sources;
  EXPECT_EQ(finding_to_text(reported, sources, false),
            "out-of-bounds in dense.sum\n"
            "  read past the end\n\n"
            "  read, thread (5, 1, 0) of block 2\n"
            "    at " +
                folder / "a.cu" +
                ":2 in sum\n"
                "         2 | total += x[i];\n\n"
                "  kernel    dense::sum<float> <<<3, (32, 2, 1), 64>>>\n"
                "  input     n = 3\n"
                "            x = \\x1b[2J\n"
                "  device    h100, schedule 4\n"
                "  replay    warpfuzz replay a.case\n");
}

TEST(Junit, CountsOutcomesAndEscapesText) {
  FindingLog log;
  log.add({.kind = FindingKind::WrongResult, .message = "a < \"b\" & \x01", .label = "x"}, "f.bad");
  const std::vector<JunitTest> tests = {{"f.good", 1}, {"f.bad", 2}, {"f.refused", 0, "no <PTX>"}};
  const std::string xml = results_to_junit(log, tests);
  EXPECT_THAT(xml, HasSubstr(R"(tests="3" failures="1" errors="1" time="3.000")"));
  EXPECT_THAT(xml, HasSubstr(R"(name="f.good" time="1.000"></testcase>)"));
  EXPECT_THAT(xml, HasSubstr(R"(message="a &lt; &quot;b&quot; &amp; \x01")"));
  EXPECT_THAT(xml, HasSubstr("no &lt;PTX&gt;"));
}

TEST(Strings, QuoteEscapeAndCount) {
  const std::vector<std::string> words = {"a/b.c+d", "it's", "", "$HOME *"};
  EXPECT_EQ(shell_command(words), R"(a/b.c+d 'it'\''s' '' '$HOME *')");
  EXPECT_EQ(printable("é\xc3 \xc2\x9b"), "é\\xc3 \\xc2\\x9b");
  EXPECT_EQ(counted(1, "case"), "1 case");
  EXPECT_EQ(counted(1002003, "launch", "es"), "1,002,003 launches");
}

TEST(Files, AreReplacedWholeAndErrorsNameThem) {
  const ScratchFolder folder;
  write_file_atomically(folder / "a/b", "first");
  write_file_atomically(folder / "a/b", "2nd");
  EXPECT_EQ(read_file(folder / "a/b"), "2nd");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "a"), {}), 1);
  EXPECT_THAT([&] { write_file_atomically(folder / "a/b/c", ""); }, ThrowsMessage<Refusal>(HasSubstr("a/b")));
  EXPECT_THAT([&] { write_file_atomically(folder / "a", ""); },
              ThrowsMessage<Refusal>(HasSubstr("directory")));
  EXPECT_THAT([&] { read_file(folder / "a/b", 2); }, ThrowsMessage<Refusal>(HasSubstr("limit")));
  EXPECT_THAT([&] { read_file(folder / "none"); }, ThrowsMessage<Refusal>(HasSubstr("No such file")));
}

}  // namespace
}  // namespace warpfuzz
