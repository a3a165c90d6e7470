#include "plot/common.cuh"

namespace plot {
namespace {

__global__ void scatter_kernel(View<Keyed> records, Slices out) {
  const bool in_range = item_index() < records.size;
  const Keyed record = in_range ? records.data[item_index()] : Keyed{};
  scatter_block(out, in_range, record.key, record);
}

__global__ void rmap_kernel(const Pair* entries, const uint32_t* marks, Share share, Slices out) {
  const uint32_t index = share.first + item_index();
  const bool survives = item_index() < share.size && is_marked(marks, index);
  const Pair parents = survives ? entries[index] : Pair{};
  scatter_block(out, survives, max(parents.left, parents.right), RMapRecord{index, parents});
}

}  // namespace

void enqueue_scatter(const Pipeline& pipeline, View<Keyed> records, const Slices& out) {
  launch(pipeline, records.size, scatter_kernel, records, out);
}

Buckets<Keyed> scatter(Pipeline& pipeline, View<Keyed> records, uint64_t max_key) {
  return {write_table(pipeline, sizeof(Keyed), max_key, records.size, [&](Share share, Slices out) {
    enqueue_scatter(pipeline, {records.data + share.first, share.size}, out);
  })};
}

Buckets<RMapRecord> make_rmap(Pipeline& pipeline, View<Pair> entries, const uint32_t* marks,
                              uint32_t max_parent) {
  return {write_table(pipeline, sizeof(RMapRecord), max_parent, entries.size, [&](Share share, Slices out) {
    launch(pipeline, share.size, rmap_kernel, entries.data, marks, share, out);
  })};
}

}  // namespace plot
