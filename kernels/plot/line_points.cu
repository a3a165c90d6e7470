#include "plot/common.cuh"

namespace PLOT_NAMESPACE {
namespace {

__global__ void unpack_lmap_kernel(View<Keyed> lmap, uint32_t* new_indices) {
  if (item_index() >= lmap.size) return;
  const Keyed record = lmap.data[item_index()];
  new_indices[record.key] = static_cast<uint32_t>(record.value);
}

__global__ void rmap_to_line_points_kernel(View<RMapRecord> rmap, const uint32_t* new_indices, Slices out) {
  const bool in_range = item_index() < rmap.size;
  Keyed point = {};
  if (in_range) {
    const RMapRecord record = rmap.data[item_index()];
    point = {line_point(new_indices[record.parents.left], new_indices[record.parents.right]), record.index};
  }
  scatter_block(out, in_range, point.key, point);
}

void unpack_next_bucket(const Pipeline& pipeline, Uploads& lmap, uint32_t* new_indices) {
  const View<Keyed> records = lmap.acquire<Keyed>();
  launch(pipeline, records.size, unpack_lmap_kernel, records, new_indices);
#ifdef PLANT_EARLY_REFILL
  lmap.refill();
  lmap.release();
#else
  lmap.release();
  lmap.refill();
#endif
}

void convert_next_bucket(const Pipeline& pipeline, Uploads& rmap, const uint32_t* new_indices,
                         Downloads& out) {
  const View<RMapRecord> records = rmap.acquire<RMapRecord>();
  launch(pipeline, records.size, rmap_to_line_points_kernel, records, new_indices, out.acquire());
  out.submit();
  rmap.release();
  rmap.refill();
}

__global__ void pair_up_kernel(View<Pair> pairs, uint64_t* points) {
  const uint32_t index = item_index();
  if (index < pairs.size) points[index] = line_point(pairs.data[index].left, pairs.data[index].right);
}

/// The greater number is the last whose first line point is not above `point`.
__global__ void split_kernel(View<uint64_t> points, Pair* pairs) {
  if (item_index() >= points.size) return;
  const uint64_t point = points.data[item_index()];
  uint32_t greater = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit >>= 1) {
    if (line_point(greater | bit, 0) <= point) greater |= bit;
  }
  pairs[item_index()] = {static_cast<uint32_t>(point - line_point(greater, 0)), greater};
}

}  // namespace

/// An RMap record is in the bucket of its later parent, so both parents have been unpacked by its turn.
Buckets<Keyed> make_line_points(Pipeline& pipeline, const Buckets<RMapRecord>& rmap,
                                const Buckets<Keyed>& lmap, uint32_t max_new_index) {
  require(rmap.max_key == lmap.max_key, "an RMap and an LMap with the same buckets");
  const DeviceArray<uint32_t> new_indices(lmap.max_key + 1);
  return {write_table(pipeline, sizeof(Keyed), line_point(max_new_index, max_new_index), [&](Downloads& out) {
    Uploads lmap_uploads(pipeline, lmap);
    Uploads rmap_uploads(pipeline, rmap);
    for (uint32_t bucket = 0; bucket < lmap.buckets; ++bucket) {
      unpack_next_bucket(pipeline, lmap_uploads, new_indices.data());
      convert_next_bucket(pipeline, rmap_uploads, new_indices.data(), out);
    }
  })};
}

DeviceArray<uint64_t> pair_up(const Pipeline& pipeline, View<Pair> pairs) {
  DeviceArray<uint64_t> points(pairs.size);
  launch(pipeline, pairs.size, pair_up_kernel, pairs, points.data());
  pipeline.finish();
  return points;
}

DeviceArray<Pair> split(const Pipeline& pipeline, View<uint64_t> line_points) {
  DeviceArray<Pair> pairs(line_points.size);
  launch(pipeline, line_points.size, split_kernel, line_points, pairs.data());
  pipeline.finish();
  return pairs;
}

}  // namespace PLOT_NAMESPACE
