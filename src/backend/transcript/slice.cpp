#include "backend/transcript/slice.hpp"

#include <algorithm>
#include <numeric>

#include "ptx/parser.hpp"

namespace warpfuzz::transcript {
namespace {

/// The buffers that a step names.
struct BuffersOf {
  std::vector<size_t> buffers;

  void add(const Data& data) {
    for (const Relocation& relocation : data.relocations) buffers.push_back(relocation.to.buffer);
  }
  void operator()(const Upload& upload) {
    buffers.push_back(upload.to.first.buffer);
    add(upload.data);
  }
  void operator()(const Fill& fill) { buffers.push_back(fill.to.first.buffer); }
  void operator()(const Copy& copy) { buffers = {copy.to.first.buffer, copy.from.first.buffer}; }
  void operator()(const Download& download) { buffers.push_back(download.from.first.buffer); }
  void operator()(const Launch& launch) {
    for (const Data& argument : launch.arguments) add(argument);
  }
  void operator()(const Free& free) { buffers.push_back(free.buffer); }
  void operator()(const Wait& /*wait*/) {}
};

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t root(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(size_t a, size_t b) { parents_[root(a)] = root(b); }

 private:
  std::vector<size_t> parents_;
};

}  // namespace

Slice slice_around(const Transcript& transcript, const std::vector<size_t>& seeds) {
  // The members are the steps, then the buffers, and then the modules.
  const size_t first_buffer = transcript.steps.size();
  const size_t first_module = first_buffer + transcript.buffers.size();
  DisjointSets sets(first_module + transcript.modules.size());
  for (size_t index = 0; index < transcript.steps.size(); ++index) {
    BuffersOf named;
    std::visit(named, transcript.steps[index].action);
    for (const size_t buffer : named.buffers) sets.join(index, first_buffer + buffer);
    const auto* launch = std::get_if<Launch>(&transcript.steps[index].action);
    if (launch == nullptr) continue;
    const Kernel& kernel = transcript.kernels.at(launch->kernel);
    if (kernel.uses_variables) sets.join(index, first_module + static_cast<size_t>(kernel.module));
  }
  for (size_t index = 0; index < transcript.buffers.size(); ++index) {
    if (const auto& module = transcript.buffers[index].module)
      sets.join(first_buffer + index, first_module + static_cast<size_t>(*module));
  }
  for (const size_t seed : seeds) sets.join(seed, seeds.front());

  Slice slice;
  const auto is_kept = [&](size_t member) { return sets.root(member) == sets.root(seeds.front()); };
  for (size_t index = 0; index < transcript.steps.size(); ++index) {
    const auto& action = transcript.steps[index].action;
    if (!is_kept(index) && !std::holds_alternative<Wait>(action)) continue;
    slice.steps.push_back(index);
    if (const auto* launch = std::get_if<Launch>(&action)) slice.kernels.insert(launch->kernel);
  }
  for (size_t index = 0; index < transcript.buffers.size(); ++index) {
    if (!is_kept(first_buffer + index)) continue;
    slice.buffers.insert(index);
    if (const auto& module = transcript.buffers[index].module) slice.modules.insert(*module);
  }
  for (const KernelId kernel : slice.kernels) slice.modules.insert(transcript.kernels.at(kernel).module);
  return slice;
}

std::vector<std::string> trimmed_ptx(const Transcript& transcript, const Slice& slice, ModuleId module) {
  std::set<std::string_view> launched;
  for (const KernelId kernel : slice.kernels) launched.insert(transcript.kernels.at(kernel).symbol);
  std::vector<std::string> texts;
  for (const std::string_view unit : transcript.modules.at(module).units) {
    const ptx::Module parsed = ptx::parse_module(std::string(unit));
    const std::string_view text = *parsed.text;
    std::string& kept = texts.emplace_back();
    size_t done = 0;
    for (const ptx::Function& function : parsed.functions) {
      // Debug information refers to the labels of every function.
      if (!function.is_kernel || launched.contains(function.name) ||
          text.find(".debug_info") != std::string_view::npos)
        continue;
      const size_t line =
          text.rfind('\n', text.rfind(".entry", static_cast<size_t>(function.name.data() - text.data()))) + 1;
      if (line < done) continue;
      kept += text.substr(done, line - done);
      done = static_cast<size_t>(function.body_text.data() - text.data()) + function.body_text.size() + 1;
    }
    kept += text.substr(done);
  }
  return texts;
}

}  // namespace warpfuzz::transcript
