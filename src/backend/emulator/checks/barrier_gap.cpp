#include "backend/emulator/checks/barrier_gap.hpp"

#include <algorithm>

#include "model/function_names.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

using Frames = std::vector<SourceFrame>;

uint32_t line_of(const SourceFrame& frame) { return frame.line != 0 ? frame.line : frame.ptx_line; }

/// Outermost first, down to the frame to blame.
Frames way_to(const Site& site) {
  return {site.stack.rbegin(), site.stack.rend() - (blamed_frame(site) - site.stack.data())};
}

bool is_block_barrier(const Instruction& in) {
  return mnemonic_of(in).starts_with("bar") && !mnemonic_of(in).starts_with("bar.warp");
}

/// Every frame on the way to a block barrier.
const Frames& barrier_frames(const Kernel& kernel) {
  if (kernel.barrier_frames) return *kernel.barrier_frames;
  Frames& frames = kernel.barrier_frames.emplace();
  for (const CallPath& path : kernel.call_paths) {
    for (const Instruction& in : path.function->instructions) {
      if (is_block_barrier(in))
        std::ranges::move(source_stack(MemorySite{&in, &path}), std::back_inserter(frames));
    }
  }
  return frames;
}

/// The depth at which the two ways part.
size_t parting_of(const Frames& one, const Frames& other) {
  size_t depth = 0;
  while (depth + 1 < std::min(one.size(), other.size()) && line_of(one[depth]) == line_of(other[depth]) &&
         one[depth + 1].function == other[depth + 1].function)
    ++depth;
  return depth;
}

}  // namespace

BarrierGap gap_between(const Kernel& kernel, const Site& one, const Site& other) {
  const Frames first = way_to(one);
  const Frames second = way_to(other);
  const size_t depth = parting_of(first, second);
  const std::string& function = first[depth].function;
  const uint32_t line = line_of(first[depth]);
  const uint32_t other_line = function == second[depth].function ? line_of(second[depth]) : line;
  BarrierGap gap = {plain_function_name(function), std::min(line, other_line), std::max(line, other_line)};
  for (const SourceFrame& barrier : barrier_frames(kernel)) {
    const auto passes_through = [&](const Frames& way) {
      return std::ranges::count(way.begin() + 1, way.end(), barrier.function, &SourceFrame::function) > 0;
    };
    gap.holds_barrier |=
        barrier.function == function && line_of(barrier) > gap.first_line && line_of(barrier) < gap.last_line;
    gap.in_collective |= passes_through(first) || passes_through(second);
  }
  return gap;
}

}  // namespace warpfuzz::checks
