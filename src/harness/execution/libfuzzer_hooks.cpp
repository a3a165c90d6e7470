#include "harness/execution/libfuzzer_hooks.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "harness/execution/libfuzzer_api.hpp"
#include "harness/workers/features.hpp"

namespace warpfuzz {
namespace {

/// libFuzzer's callbacks take no context.
InputMaker& input_maker() {
  static InputMaker instance;
  return instance;
}

size_t deliver(const MutationRequest& request, uint8_t* out) {
  return input_maker()(request).copy(reinterpret_cast<char*>(out), request.max_size);
}

/// libFuzzer counts edges by a table of an address and flags for each counter, and insists on one if the host
/// code has its own. A counter's address stands for its edge, and all are blocks of one function.
void describe_counters(const Coverage& coverage) {
  constexpr uintptr_t kFunctionEntry = 1;
  static std::array<uintptr_t, 2 * Coverage::kEdgeCount> table;
  for (size_t edge = 0; edge < Coverage::kEdgeCount; ++edge)
    table[2 * edge] = reinterpret_cast<uintptr_t>(&coverage.edges[edge]);
  table[1] = kFunctionEntry;
  __sanitizer_cov_pcs_init(table.data(), table.data() + table.size());
}

}  // namespace

void connect_libfuzzer(Coverage& coverage, InputMaker make_input) {
  input_maker() = std::move(make_input);
  __sanitizer_cov_8bit_counters_init(coverage.edges.data(), coverage.edges.data() + coverage.edges.size());
  describe_counters(coverage);
}

void feed_comparisons(Coverage& coverage) {
  mark_equal_comparisons(coverage);
  for (const Comparison& comparison : coverage.comparisons) {
    if (comparison.left == comparison.right) continue;
    if (comparison.bytes == 8) {
      __sanitizer_cov_trace_cmp8(comparison.left, comparison.right);
    } else {
      __sanitizer_cov_trace_cmp4(static_cast<uint32_t>(comparison.left),
                                 static_cast<uint32_t>(comparison.right));
    }
  }
}

void mutate_with_libfuzzer(std::string& bytes, size_t max_size) {
  if (max_size == 0) return;
  const size_t size = std::clamp<size_t>(bytes.size(), 1, max_size);
  bytes.resize(max_size);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, max_size));
}

}  // namespace warpfuzz

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  return warpfuzz::deliver({warpfuzz::view_of(data, size), {}, max_size, seed}, data);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* parent, size_t parent_size, const uint8_t* donor,
                                 size_t donor_size, uint8_t* out, size_t max_size, unsigned seed) {
  return warpfuzz::deliver(
      {warpfuzz::view_of(parent, parent_size), warpfuzz::view_of(donor, donor_size), max_size, seed}, out);
}
