#include "harness/export/exporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/export/expectation.hpp"
#include "harness/export/steps_text.hpp"
#include "reports/output/text.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/scope_exit.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;
using transcript::Slice;
using transcript::Transcript;

/// A finding comes during or just after the step that it is about, or else from a download.
Slice slice_for(const Transcript& transcript, const std::set<size_t>& results) {
  std::vector<size_t> seeds(results.begin(), results.end());
  const auto add_last = [&](const auto& fits) {
    for (size_t index = transcript.steps.size(); index-- > 0;) {
      if (fits(transcript.steps[index].action)) return seeds.push_back(index);
    }
  };
  if (seeds.empty()) {
    add_last([](const auto& action) { return std::holds_alternative<transcript::Launch>(action); });
    add_last([](const auto& action) {
      return !std::holds_alternative<transcript::Wait>(action) &&
             !std::holds_alternative<transcript::Free>(action);
    });
  }
  return seeds.empty() ? Slice() : slice_around(transcript, seeds);
}

void require_whole(const Transcript& transcript, const Slice& slice) {
  std::set<std::string> obstacles = {"", transcript.obstacle};
  for (const size_t buffer : slice.buffers) obstacles.insert(transcript.buffers[buffer].obstacle);
  for (const ModuleId module : slice.modules) obstacles.insert(transcript.modules.at(module).obstacle);
  if (obstacles.size() > 1) throw Refusal(fmt::format("a reproducer cannot hold {}", *obstacles.rbegin()));
  if (slice.kernels.empty())
    throw Refusal("no kernel has a part in this finding, so there is nothing to export");
}

/// A backslash at the end of a comment would take the next line into it.
std::string comment_of(std::string_view text) {
  std::string comment;
  for (const std::string_view line : split_lines(text))
    comment += fmt::format("//{}{}{}\n", line.empty() ? "" : " ", printable(line),
                           trim(line).ends_with('\\') ? " //" : "");
  return comment;
}

std::string heading(const Finding& finding, SourceLines& sources) {
  return comment_of(fmt::format(
      "warpfuzz has written this program, which needs only CUDA.\n\n  nvcc -o reproducer {}\n  {}\n\n{}\n"
      "The kernels are PTX, at the end of this file. It was made for this finding:\n\n{}",
      kReproducerFile, showing_command(finding), outlook(finding),
      finding_to_text({.finding = finding}, sources, false)));
}

std::string ptx_function(ModuleId module, const std::vector<std::string>& units) {
  std::vector<std::string> literals;
  for (const std::string& unit : units) {
    std::string mark = "ptx";
    while (unit.find(")" + mark + "\"") != std::string::npos) mark += "_";
    literals.push_back(fmt::format("R\"{0}({1}){0}\"", mark, unit.c_str()));
  }
  return fmt::format("\nstd::vector<std::string> ptx{}() {{\n  return {{std::string({})}};\n}}\n",
                     static_cast<uint32_t>(module), join(literals, "),\nstd::string("));
}

}  // namespace

ExportRequest::ExportRequest(const std::string& to_folder, const std::string& of_signature) {
  const std::string path = fs::absolute(to_folder.empty() ? "." : to_folder);
  if (path.size() >= folder.size() || of_signature.size() >= signature.size())
    throw Refusal("the folder's name or the signature is too long");
  if (std::error_code absent; fs::exists(fs::path(path) / kReproducerFile, absent))
    throw Refusal(fmt::format("{} already holds a {}; remove that, or name another folder", to_folder,
                              kReproducerFile));
  path.copy(folder.data(), path.size());
  of_signature.copy(signature.data(), of_signature.size());
}

void Exporter::offer(const Finding& finding) {
  Transcript& transcript = transcriber_.transcript();
  const ScopeExit forget([&] { transcript.wrong_element.reset(); });
  const fs::path folder = request_.folder.data();
  const std::string_view wanted = request_.signature.data();
  SourceLines sources;
  if (fs::exists(folder / kReproducerFile) ||
      !(wanted.empty() || starts_signature(wanted, signature_of(finding, sources))))
    return;
  if (!can_be_exported(finding) || (finding.kind == FindingKind::StreamRace && !finding.lies_within_device))
    throw Refusal(fmt::format(
        "this {} lies in what the host's code does, and a reproducer holds only the device's work",
        name_of(finding.kind)));
  // The host may have made the wrong element from what kernels gave it.
  if (transcript.wrong_element && slice_around(transcript, {transcript.wrong_element->step}).kernels.empty())
    transcript.wrong_element.reset();
  if (finding.kind == FindingKind::WrongResult && !transcript.wrong_element)
    transcriber_.download_host_buffers();
  const std::set<size_t> results = result_steps(transcript, finding);
  if (finding.kind == FindingKind::WrongResult && results.empty())
    throw Refusal("nothing was downloaded, so the wrong result is not the device's");
  const Slice slice = slice_for(transcript, results);
  require_whole(transcript, slice);

  std::string declarations;
  std::string ptx;
  for (const ModuleId module : slice.modules) {
    declarations += fmt::format("std::vector<std::string> ptx{}();\n", static_cast<uint32_t>(module));
    ptx += ptx_function(module, trimmed_ptx(transcript, slice, module));
  }
  DataText text(transcript, slice, ptx);
  const std::string steps = steps_text(transcript, slice, results, text);
  const std::string verdict = verdict_text(transcript, finding, text);
  for (const auto& [name, bytes] : text.files()) write_file_atomically(folder / name, bytes);
  write_file_atomically(folder / kReproducerFile,
                        fmt::format("{}\n{}\n{}\nint main() {{\n{}{}}}\n{}", heading(finding, sources),
                                    reproducer_prelude(), declarations, steps, verdict, ptx));
}

}  // namespace warpfuzz
