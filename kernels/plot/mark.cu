#include "plot/common.cuh"

namespace plot {
namespace {

/// Children of one parent all store the same value, so they need no atomics.
__global__ void mark_kernel(View<Pair> entries, const uint32_t* marks, uint8_t* is_parent) {
  const uint32_t index = item_index();
  if (index >= entries.size || !is_marked(marks, index)) return;
  const Pair parents = entries.data[index];
  is_parent[parents.left] = 1;
  is_parent[parents.right] = 1;
}

__global__ void pack_marks_kernel(View<uint8_t> is_parent, uint32_t* marks) {
  const uint32_t index = item_index();
  const bool in_range = index < is_parent.size;
  const uint32_t word = __ballot_sync(kAllLanes, in_range && is_parent.data[index] != 0);
  if (in_range && index % kWarpSize == 0) marks[index / kWarpSize] = word;
}

}  // namespace

DeviceArray<uint32_t> mark_parents(const Pipeline& pipeline, View<Pair> entries, const uint32_t* marks,
                                   uint32_t parent_count) {
  const auto is_parent = pipeline.zeros<uint8_t>(parent_count);
  DeviceArray<uint32_t> parent_marks(divide_up(parent_count, kWarpSize));
  launch(pipeline, entries.size, mark_kernel, entries, marks, is_parent.data());
  launch(pipeline, parent_count, pack_marks_kernel, is_parent.view(), parent_marks.data());
  pipeline.finish();
  return parent_marks;
}

}  // namespace plot
