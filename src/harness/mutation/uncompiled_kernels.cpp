#include "harness/mutation/uncompiled_kernels.hpp"

#include <filesystem>
#include <map>
#include <string_view>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

using Lines = std::span<const std::string_view>;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Returns the number of lines of the Triton function that `lines` start with, or 0 if they start with none.
size_t triton_function_length(Lines lines) {
  const std::string_view decorator = trim(lines[0]);
  if (const std::string_view name = decorator.substr(0, decorator.find_first_of("( #"));
      name != "@triton.jit" && name != "@gluon.jit" && name != "@jit")
    return 0;
  const size_t indent = lines[0].find('@');
  size_t length = 1;
  bool has_header = false;
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::string_view text = trim(lines[i]);
    if (text.empty() || text.starts_with('#')) continue;
    if (has_header && !text.starts_with(')') && lines[i].find_first_not_of(" \t") <= indent) break;
    has_header |= text.starts_with("def ");
    length = i + 1;
  }
  return length;
}

/// The same for CUDA C++. A function that the host or the compiler may evaluate rightly has no device code.
size_t cuda_function_length(Lines lines) {
  const auto code = [&](size_t i) { return lines[i].substr(0, lines[i].find("//")); };
  const std::string_view head = code(0);
  if (!(has(head, "__global__") || has(head, "__device__")) || has(head, "__host__") ||
      has(head, "constexpr") || trim(head).starts_with('#'))
    return 0;
  int depth = 0;
  bool has_parameters = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    for (const char c : code(i)) {
      has_parameters |= c == '(';
      if ((c == ';' && depth == 0) || (c == '{' && !has_parameters)) return 0;
      depth += c == '{' ? 1 : 0;
      if (c == '}' && --depth == 0) return i + 1;
    }
  }
  return 0;
}

/// Gives the compiled lines of each file to read, by its canonical path.
std::map<fs::path, LineCoverage::Lines> sources(const LineSelection& selection, const LineCoverage& compiled,
                                                std::span<const std::string> python_files) {
  std::map<fs::path, LineCoverage::Lines> found;
  std::error_code ignored;
  for (const auto& [file, lines] : compiled.files())
    found[fs::canonical(file, ignored)].insert(lines.begin(), lines.end());
  for (const fs::path file : selection.files()) {
    if (file.extension() != ".py" && !file.extension().string().starts_with(".cu")) continue;
    for (const std::string& python_file : python_files) {
      for (fs::path folder = fs::absolute(python_file); folder.has_relative_path();) {
        folder = folder.parent_path();
        found.try_emplace(fs::canonical(folder / file, ignored));
      }
    }
  }
  return found;
}

}  // namespace

std::vector<UncompiledKernel> uncompiled_kernels(const LineSelection& selection, const LineCoverage& compiled,
                                                 std::span<const std::string> python_files) {
  std::vector<UncompiledKernel> kernels;
  for (const auto& [file, compiled_lines] : sources(selection, compiled, python_files)) {
    const std::string text = read_if_present(file);
    const std::vector<std::string_view> lines = split_lines(text);
    const bool is_python = file.extension() == ".py";
    const bool uses_triton = is_python && has(text, "triton");
    for (uint32_t first = 1; first <= lines.size(); ++first) {
      const Lines rest = Lines(lines).subspan(first - 1);
      const size_t in_triton = uses_triton ? triton_function_length(rest) : 0;
      const size_t length = in_triton > 0 ? in_triton : cuda_function_length(rest);
      if (length == 0) continue;
      const auto last = static_cast<uint32_t>(first + length - 1);
      if (compiled_lines.lower_bound(first) == compiled_lines.upper_bound(last) &&
          selection.holds_any(file, first, last))
        kernels.push_back({file, first, is_python && in_triton == 0});
      first = last;
    }
  }
  return kernels;
}

}  // namespace warpfuzz
