#include "reports/documents/documents.hpp"

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "formats/formats.hpp"
#include "reports/documents/escapes.hpp"
#include "reports/documents/page_parts.hpp"
#include "reports/recorded.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Whatever format reads any of it as markup gets an element, an attribute or a link that the tests look for.
constexpr std::string_view kHostile =
    "</script><img src=x onerror=\"document.title='taken'\">'&lt; ``` [a](b) {0} ]]> @all";

class Documents : public Recorded {
 protected:
  Documents() { make_folder(project / "scratch"); }

  /// Two open bugs, of which one is hostile wherever it can be, and one that is fixed.
  void record_bugs() {
    const std::string hostile(kHostile);
    source = project / "ker nels/<b>#1%:.cu";
    write_file_atomically(source,
                          "/* one\n two */ int i;\n\tout[i] = 1;  // " + hostile + " \xff\x1b\n```\n");
    ReportedFinding odd = finding_with("n = 1  # " + hostile + "\n````", FindingKind::WrongResult);
    odd.finding.message = odd.finding.label = odd.finding.expected = odd.finding.sites[0].role = hostile;
    odd.finding.actual = "\x01\xff\n# " + hostile;
    odd.target = odd.device = hostile;
    odd.input = {hostile, "```"};
    odd.wrong_cells = {2, 3, 3, {{1, 3}}};
    odd.input_data = {{"../" + hostile, matrix}};
    const ReportedFinding gone = finding_with("n = 3", FindingKind::Hang);
    RecordWriter run = start("check");
    for (const ReportedFinding& reported : {odd, gone, finding_with("n = 2", FindingKind::DataRace, 2)})
      run.add_finding(reported);
    run.update(hostile, [&](TargetRecord& target) {
      target.counts["cases"] = 10;
      target.error = hostile;
      target.lines.add(source, 2, true);
      target.lines.add(source, 3, false);
      target.draws.add(hostile, hostile);
    });
    run.finish(false, FindingLog());
    start("replay").add_retrial({.target = gone.target, .case_path = gone.case_path, .device = gone.device});
  }

  std::string written_by(std::string (*write)(Report&)) const {
    const Records records = read();
    Report report = make_report(records);
    write_input_files(report);
    return write(report);
  }

  /// What a command prints when it has `input` in the file `in`. It must succeed.
  std::string output_of(const std::string& command, const std::string& input = "",
                        const std::string& in = "in") const {
    write_file_atomically(project / ("scratch/" + in), input);
    const std::string script = "cd " + shell_quote(project / "scratch") + " && (" + command + ") >out 2>err";
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor): a shell is wanted.
    EXPECT_EQ(status, 0) << command << "\n" << read_file(project / "scratch/err");
    return read_file(project / "scratch/out");
  }

  bool has_tool(const std::string& name) const {
    return !output_of("command -v " + name + " || true").empty();
  }

  Literal matrix = {Literal::Kind::Sparse, Literal::Element::Double, 3, 4, {{0, 1}, {2, 3}}, {1.5, -2}};
};

TEST_F(Documents, MarkdownHasAllThatAnIssueNeeds) {
  ReportedFinding reported = finding_with("n = 1", FindingKind::WrongResult);
  reported.finding.kernel = "sum(int*)";
  reported.finding.launch = {{2}, {32, 4}};
  reported.finding.expected = "3";
  reported.finding.actual = "4";
  reported.input = {"n = 1"};
  reported.input_data = {{"A", matrix}};
  reported.wrong_cells = {2, 3, 4, {{0, 1}, {2, 3}}};
  reported.on_device = {true, "only v100 fails"};
  start("minimize").add_finding(reported);
  const std::string text = written_by(report_to_markdown);
  for (const char* part :
       {"## wrong-result in `demo.sum`\n\nit failed\n", "`kernels/sum.cu:3 in sum`",
        "  2 |   int i = 0;\n> 3 |   out[i] = 1;\n", "`sum <<<2, (32, 4, 1)>>>`",
        "- **expected:** 3\n- **actual:** 4\n", "4 of 2 x 3 cells: (0, 0), (0, 2) to (1, 1)",
        "- **device:** h100", "matters: only v100 fails", "warpfuzz 1.2.3", "3 4 2\n1 2 1.5\n3 4 -2\n",
        "```sh\nwarpfuzz replay '", "warpfuzz case 1\n"})
    EXPECT_THAT(text, HasSubstr(part));
  const std::string file = std::filesystem::directory_iterator(out + "/inputs")->path() / "A.mtx";
  EXPECT_THAT(text, HasSubstr(file));
  EXPECT_TRUE(read_literal(read_file(file), file) == matrix);
}

TEST_F(Documents, EveryFormatIsPrintable) {
  record_bugs();
  for (const auto write : {report_to_markdown, report_to_html, report_to_json, report_to_sarif,
                           report_to_junit, report_to_lcov}) {
    const std::string text = written_by(write);
    for (const std::string_view line : split_lines(text)) ASSERT_EQ(printable(line), line);
  }
}

TEST_F(Documents, MarkdownStaysTextInGitHubsParser) {
  if (!has_tool("cmark-gfm")) GTEST_SKIP() << "cmark-gfm is not installed";
  record_bugs();
  const std::string html = output_of("cmark-gfm --unsafe -e autolink -e table -e strikethrough in",
                                     written_by(report_to_markdown));
  EXPECT_THAT(html, Not(ContainsRegex("<(img|/script|b>|a |em>|h[456])")));
  EXPECT_THAT(html, HasSubstr("<p><code>" + markup_text(kHostile) + "</code></p>"));
  EXPECT_EQ(output_of("grep -c '^<h[123]>' in", html), "8\n");
  for (const char* text : {"1. one", "a_b_ *c*", "www.example.com", "``a`", " a ", "> a", "a\\", "- a",
                           "a &amp; b", "x_y: z."}) {
    EXPECT_THAT(output_of("cmark-gfm -e autolink in", markdown_text(text)),
                testing::AnyOf("<p>" + markup_text(text) + "</p>\n",
                               "<p><code>" + markup_text(text) + "</code></p>\n"));
  }
}

TEST_F(Documents, TheShellReadsAQuotedWordBack) {
  for (const std::string& word :
       {std::string(kHostile), std::string("$(exit) `x` \\ \t\x1b\xff\xc3\xa9 '' \n")}) {
    EXPECT_EQ(output_of("printf %s " + shell_quote(word)), word);
    const std::string quoted = shell_quote(word);
    for (const std::string_view line : split_lines(quoted)) EXPECT_EQ(printable(line), line);
  }
}

TEST_F(Documents, JsonHasTheOpenFindingsAndTheCounts) {
  record_bugs();
  const Json json = Json::parse(written_by(report_to_json));
  ASSERT_EQ(json["findings"].size(), 2U);
  EXPECT_EQ(json["findings"][0]["target"], kHostile);
  EXPECT_EQ(json["findings"][1]["file"], "ker nels/<b>#1%:.cu");
  EXPECT_EQ(json["fixed_signatures"].size(), 1U);
  EXPECT_EQ(json["cases"], 10);
  EXPECT_EQ(json["targets"][0]["lines_reached"], 1);
}

TEST_F(Documents, SarifKeepsToItsSchemaAndSpecification) {
  record_bugs();
  start("run").add_finding({.finding = {.kind = FindingKind::Crash, .sites = {{"here", {{"main", "a.out"}}}}},
                            .signature = "crash"});
  const Json log = Json::parse(written_by(report_to_sarif));
  EXPECT_EQ(log.at("version"), "2.1.0");
  const Json& run = log.at("runs").at(0);
  EXPECT_EQ(run.at("invocations").at(0).at("executionSuccessful"), false);
  const Json& results = run.at("results");
  ASSERT_EQ(results.size(), 3U);
  for (const Json& result : results) {
    EXPECT_EQ(run.at("tool").at("driver").at("rules").at(result.at("ruleIndex").get<size_t>()).at("id"),
              result.at("ruleId"));
    EXPECT_THAT(result.dump(), Not(ContainsRegex("null|\"startLine\":0")));
  }
  EXPECT_THAT(results[1]["message"]["text"].get<std::string>(), HasSubstr("[a] (b) {{0}}"));
  const Json& place = results[1].at("locations").at(0).at("physicalLocation");
  EXPECT_EQ(place["artifactLocation"]["uri"], "ker%20nels/%3Cb%3E%231%25%3A.cu");
  EXPECT_TRUE(
      run.at("originalUriBaseIds").contains(place["artifactLocation"]["uriBaseId"].get<std::string>()));
  EXPECT_EQ(place["region"]["startLine"], 3);
  EXPECT_NE(results[1]["partialFingerprints"], results[2]["partialFingerprints"]);
  EXPECT_EQ(path_to_uri("/usr/a b"), "file:///usr/a%20b");
}

TEST_F(Documents, JunitIsWellFormedAndHasWhatAntsSchemaDemands) {
  if (!has_tool("xmllint")) GTEST_SKIP() << "xmllint is not installed";
  record_bugs();
  const std::string xml = written_by(report_to_junit);
  const auto query = [&](const std::string& path) {
    return std::string(trim(output_of("xmllint --xpath " + shell_quote(path) + " in", xml)));
  };
  EXPECT_EQ(query("string(//testcase[1]/failure/@message)"), kHostile);
  EXPECT_EQ(
      query("count(//testsuite[@package and @id and @hostname and @time and string-length(@timestamp) = 19]"
            "[@tests = count(testcase) and @failures = count(*/failure) and @errors = count(*/error)]"
            "[*[1][self::properties]][*[last() - 1][self::system-out]][*[last()][self::system-err]])"),
      "1");
  EXPECT_EQ(query("count(//testcase[@name and @classname and @time][count(*) = 1]/failure[@type])"), "2");
}

TEST_F(Documents, CoverageMergesOnlyRunsOfTheSameText) {
  const auto run_reaching = [&](uint32_t line) {
    RecordWriter run = start("check");
    run.update("demo.sum", [&](TargetRecord& target) {
      for (const uint32_t known : {2, 3, 4}) target.lines.add(source, known, known == line);
    });
    run.finish(false, FindingLog());
  };
  run_reaching(4);
  write_file_atomically(source, "// A new first line.\n" + read_file(source));
  run_reaching(2);
  run_reaching(3);
  const std::string trace = written_by(report_to_lcov);
  EXPECT_EQ(trace, "TN:warpfuzz\nSF:kernels/sum.cu\nDA:2,1\nDA:3,1\nDA:4,0\nLF:3\nLH:2\nend_of_record\n");
  if (!has_tool("genhtml")) GTEST_SKIP() << "lcov is not installed";
  EXPECT_THAT(output_of("cd .. && genhtml -o scratch/html scratch/in.info", trace, "in.info"),
              HasSubstr("2 of 3 lines"));
}

TEST(Pictures, MarkTheRightCells) {
  const auto marks = [](const char* path) {
    return HasSubstr(std::string(R"(class="on" d=")") + path + "\"");
  };
  EXPECT_THAT(wrong_cells_figure({3, 4, 7, {{3, 7}}}, "C"), marks("M3 0H4v1H3zM0 1H4v1H0zM0 2H2v1H0z"));
  EXPECT_THAT(wrong_cells_figure({1, 40, 1, {{33, 1}}}, "C"),
              AllOf(marks("M1 1H2v1H1z"), HasSubstr("in rows of 32")));
  EXPECT_THAT(wrong_cells_figure({2, 2, 1, {{UINT64_MAX, 9}}}, "C"), marks(""));
  const Literal huge = {
      Literal::Kind::Sparse, Literal::Element::Float, INT32_MAX, 2, {{INT32_MAX - 1, 1}}, {1}};
  EXPECT_THAT(pattern_figure({"A", huge}), AllOf(marks("M1 95H2v1H1z"), HasSubstr("22,369,622 x 1 cells")));
}

/// It uses the page as a reader would, and leaves what it saw in the title.
constexpr std::string_view kVisitor = R"(<script>
  const form = document.getElementById("filter");
  const visible = () => [...document.querySelectorAll(".finding")].filter((f) => f.offsetHeight > 0).map((f) => f.dataset.kind);
  const after = (name, value) => {
    form.reset();
    form.elements[name].value = value;
    form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
    return visible().join(",") || "none";
  };
  const seen = [after("words", "ONERROR h100"), after("words", "data-race it"), after("kind", "wrong-result"), after("state", "fixed"),
                after("words", "absent"), after("target", "demo.sum"), form.elements.shown.value,
                document.querySelectorAll("img, script, [onerror], [src]").length,
                document.querySelector(".finding .token-comment").textContent,
                document.querySelector(".finding .blamed").textContent.includes(document.querySelector(".message").textContent)];
  addEventListener("load", () => { document.title += " = " + seen.join(" | "); });
</script>)";

TEST_F(Documents, ThePageFiltersAndKeepsTextAsTextInChromium) {
  if (!has_tool("chromium")) GTEST_SKIP() << "Chromium is not installed";
  record_bugs();
  const std::string page = written_by(report_to_html);
  EXPECT_THAT(page, Not(ContainsRegex("https?:|url\\(|@import")));
  const std::string shown = output_of(
      "HOME=$PWD timeout 300 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' --dump-dom in.html",
      page + std::string(kVisitor), "in.html");
  EXPECT_THAT(
      shown,
      HasSubstr(
          "<title>warpfuzz: 2 open findings, 1 fixed = data-race,hang | data-race | wrong-result | hang | "
          "none | data-race,hang | 2 of 3 | 2 | /* one | true</title>"));
}

}  // namespace
}  // namespace warpfuzz
