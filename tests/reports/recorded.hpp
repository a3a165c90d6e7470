#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "reports/records/reader.hpp"
#include "reports/records/writer.hpp"
#include "reports/scratch_folder.hpp"
#include "reports/signature.hpp"
#include "support/files.hpp"

namespace warpfuzz {

/// A project with one source file, and a folder for the records of runs that the test acts out.
class Recorded : public testing::Test {
 protected:
  Recorded() {
    make_folder(project / ".git");
    write_file_atomically(source, "void sum() {\n  int i = 0;\n  out[i] = 1;\n  never();\n}\n");
  }

  RecordWriter start(const std::string& command, std::vector<std::string> options = {}) {
    return {{out, command, "warpfuzz", std::move(options), 7, {{"warpfuzz", "1.2.3"}}},
            [this](const std::string& text) { warnings.push_back(text); }};
  }

  /// A finding on a line of the source, with a case under `out` that has `choices`.
  ReportedFinding finding_with(const std::string& choices, FindingKind kind = FindingKind::OutOfBounds,
                               uint32_t line = 3) const {
    ReportedFinding reported = {
        .finding = {.kind = kind, .message = "it failed", .sites = {{"write", {{"sum()", source, line}}}}},
        .target = "demo.sum",
        .device = "h100",
        .case_path = out + "/findings/" + content_name(choices) + ".case"};
    SourceLines sources;
    reported.signature = signature_of(reported.finding, sources);
    write_file_atomically(reported.case_path, "warpfuzz case 1\nchoices {\n" + choices + "\n}\n");
    return reported;
  }

  Records read() const { return read_records(out, "fallback"); }

  ScratchFolder project;
  std::string source = project / "kernels/sum.cu";
  std::string out = project / "out";
  std::vector<std::string> warnings;
};

}  // namespace warpfuzz
