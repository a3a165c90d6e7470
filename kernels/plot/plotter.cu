// The stages put together, with the small kernels that pass one's result to the next.
#include "plot/common.cuh"

namespace plot {
namespace {

/// What later phases need of a sorted table. A null array is not wanted.
struct Columns {
  uint32_t* xs;
  Pair* parents;
  uint64_t* ys;
};

/// `totals` gets the sum and the exclusive or of every y.
__global__ void keep_columns_kernel(View<Entry> table, Columns out, unsigned long long* totals) {
  const uint32_t index = item_index();
  uint64_t sum = 0;
  if (index < table.size) {
    const Entry& entry = table.data[index];
    if (out.xs != nullptr) out.xs[index] = entry.parents.left;
    if (out.parents != nullptr) out.parents[index] = entry.parents;
    if (out.ys != nullptr) out.ys[index] = entry.y;
    sum = entry.y;
  }
  uint64_t parity = sum;
  for (uint32_t distance = kWarpSize / 2; distance != 0; distance /= 2) {
    sum += __shfl_xor_sync(kAllLanes, sum, distance);
    parity ^= __shfl_xor_sync(kAllLanes, parity, distance);
  }
  if (threadIdx.x % kWarpSize != 0) return;
  atomicAdd(&totals[0], sum);
  atomicXor(&totals[1], parity);
}

Checksum keep_columns(const Pipeline& pipeline, View<Entry> table, const Columns& out) {
  const auto totals = pipeline.zeros<unsigned long long>(2);
  launch(pipeline, table.size, keep_columns_kernel, table, out, totals.data());
  const std::vector<unsigned long long> fetched = pipeline.fetch(totals);
  return {table.size, fetched[0], fetched[1]};
}

/// In table 1, an entry's new index is its x. The records are dealt out among the steps of the scatter: in
/// the order of their keys, each step would put all of its own in one slice.
__global__ void first_lmap_kernel(View<uint32_t> xs, uint32_t steps, Keyed* lmap) {
  const uint32_t index = item_index();
  if (index >= xs.size) return;
  const uint32_t step = index % steps;
  lmap[step * (xs.size / steps) + min(step, xs.size % steps) + index / steps] = {index, xs.data[index]};
}

/// In a later table, it is the position of its line point.
__global__ void next_lmap_kernel(View<Keyed> sorted_points, Keyed* lmap) {
  const uint32_t position = item_index();
  if (position < sorted_points.size) lmap[position] = {sorted_points.data[position].value, position};
}

__global__ void look_up_outputs_kernel(Keyed* lmap, uint32_t size, const uint64_t* ys) {
  const uint32_t position = item_index();
  if (position < size) lmap[position].key = ys[lmap[position].key];
}

uint32_t last_index(size_t size) { return size == 0 ? 0 : static_cast<uint32_t>(size - 1); }

/// The marks that go with each of `parents`. The last are null, since all of that table stays.
std::vector<DeviceArray<uint32_t>> mark_survivors(const Pipeline& pipeline,
                                                  const std::vector<View<Pair>>& parents) {
  std::vector<DeviceArray<uint32_t>> marks(parents.size());
  for (size_t i = parents.size() - 1; i != 0; --i) {
    marks[i - 1] = mark_parents(pipeline, parents[i], marks[i].data(), parents[i - 1].size);
  }
  return marks;
}

}  // namespace

Compressed compress(Pipeline& pipeline, const Tables& tables, const ParkFormat& format) {
  require(!tables.parents.empty(), "compressing at least two tables");
  const std::vector<DeviceArray<uint32_t>> marks = mark_survivors(pipeline, tables.parents);
  DeviceArray<Keyed> lmap(tables.xs.size);
  launch(pipeline, tables.xs.size, first_lmap_kernel, tables.xs, pipeline.layout().buckets, lmap.data());

  Compressed compressed;
  for (size_t i = 0; i < tables.parents.size(); ++i) {
    const uint32_t max_parent = last_index(i == 0 ? tables.xs.size : tables.parents[i - 1].size);
    const uint32_t max_new_index = i == 0 ? tables.max_x : last_index(lmap.size());
    const Buckets<Keyed> left = scatter(pipeline, lmap.view(), max_parent);
    const Buckets<RMapRecord> right = make_rmap(pipeline, tables.parents[i], marks[i].data(), max_parent);
    const DeviceArray<Keyed> points = sort(pipeline, make_line_points(pipeline, right, left, max_new_index));
    compressed.parks.push_back(write_parks(pipeline, points.view(), format));
    lmap = DeviceArray<Keyed>(points.size());
    launch(pipeline, points.view().size, next_lmap_kernel, points.view(), lmap.data());
    pipeline.finish();
  }
  launch(pipeline, lmap.view().size, look_up_outputs_kernel, lmap.data(), lmap.view().size, tables.outputs);
  compressed.outputs = pipeline.fetch(stable_sort(pipeline, lmap.view(), tables.max_output));
  return compressed;
}

Plot make_plot(Pipeline& pipeline, int k, const PlotId& id, const ParkFormat& format) {
  require(k >= kMinK && k <= kMaxPlotK, "a plot with k from 6 to 30");
  Plot result;
  DeviceArray<Entry> table = sort(pipeline, f1(pipeline, k, id, 0, 1U << k));
  const DeviceArray<uint32_t> xs(table.size());
  result.checksums[0] = keep_columns(pipeline, table.view(), {xs.data(), nullptr, nullptr});

  std::vector<DeviceArray<Pair>> parents;
  std::vector<View<Pair>> parent_views;
  DeviceArray<uint64_t> ys;
  for (int number = 2; number <= kTables; ++number) {
    const DeviceArray<Pair> pairs = match(pipeline, table.view());
    table = sort(pipeline, fx(pipeline, k, number, table.data(), pairs.view()));
    parent_views.push_back(parents.emplace_back(table.size()).view());
    if (number == kTables) ys = DeviceArray<uint64_t>(table.size());
    result.checksums[number - 1] =
        keep_columns(pipeline, table.view(), {nullptr, parents.back().data(), ys.data()});
  }
  result.compressed =
      compress(pipeline, {xs.view(), (1U << k) - 1, parent_views, ys.data(), max_y(k)}, format);
  return result;
}

}  // namespace plot
