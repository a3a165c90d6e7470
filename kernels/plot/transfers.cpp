#include "plot/transfers.hpp"

#include <algorithm>
#include <numeric>

namespace plot {
namespace {

std::shared_ptr<CUevent_st> new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return {event, cudaEventDestroy};
}

void wait(cudaStream_t stream, const std::shared_ptr<CUevent_st>& event) {
  check(cudaStreamWaitEvent(stream, event.get()), "waiting for an event");
}

void record(cudaStream_t stream, const std::shared_ptr<CUevent_st>& event) {
  check(cudaEventRecord(event.get(), stream), "recording an event");
}

std::array<Slot, 2> two_slots(size_t bytes) { return {Slot(bytes), Slot(bytes)}; }

}  // namespace

std::byte* RawBuckets::slice(uint32_t step, uint32_t bucket) const {
  return static_cast<std::byte*>(memory.get()) + record_bytes * slice_capacity * (step * buckets + bucket);
}

uint32_t RawBuckets::bucket_size(uint32_t bucket) const {
  uint32_t total = 0;
  for (uint32_t step = 0; step < buckets; ++step) total += slice_size(step, bucket);
  return total;
}

uint32_t RawBuckets::largest_bucket_size() const {
  uint32_t largest = 0;
  for (uint32_t bucket = 0; bucket < buckets; ++bucket) largest = std::max(largest, bucket_size(bucket));
  return largest;
}

size_t RawBuckets::size() const { return std::accumulate(slice_sizes.begin(), slice_sizes.end(), size_t{0}); }

Slot::Slot(size_t bytes) : memory(bytes), ready(new_event()), released(new_event()) {}

Uploads::Uploads(const Pipeline& pipeline, const RawBuckets& table)
    : pipeline_(pipeline),
      table_(table),
      slots_(two_slots(table.largest_bucket_size() * table.record_bytes)) {
  refill();
  refill();
}

const void* Uploads::await_current() {
  const Slot& slot = slots_[current_ % 2];
  wait(pipeline_.compute(), slot.ready);
  return slot.memory.data();
}

void Uploads::release() { record(pipeline_.compute(), slots_[current_++ % 2].released); }

void Uploads::refill() {
  if (uploaded_ == table_.buckets) return;
  const uint32_t bucket = uploaded_++;
  const Slot& slot = slots_[bucket % 2];
  cudaStream_t stream = pipeline_.upload();
  wait(stream, slot.released);
  std::byte* to = slot.memory.data();
  for (uint32_t step = 0; step < table_.buckets; ++step) {
    const size_t bytes = table_.slice_size(step, bucket) * table_.record_bytes;
    if (bytes == 0) continue;
    check(cudaMemcpyAsync(to, table_.slice(step, bucket), bytes, cudaMemcpyHostToDevice, stream),
          "an upload");
    to += bytes;
  }
  record(stream, slot.ready);
}

Downloads::Downloads(Pipeline& pipeline, RawBuckets& table)
    : pipeline_(pipeline),
      table_(table),
      slots_(two_slots(records_bytes() + sizes_bytes())),
      staged_sizes_(pipeline.pinned(sizes_bytes())) {
  table.memory = pipeline.pinned(records_bytes() * table.buckets);
  table.slice_sizes.reserve(size_t{table.buckets} * table.buckets);
}

Slices Downloads::acquire() {
  const Slot& slot = slots_[step_ % 2];
  auto* sizes = reinterpret_cast<uint32_t*>(slot.memory.data() + records_bytes());
  wait(pipeline_.compute(), slot.released);
  check(cudaMemsetAsync(sizes, 0, sizes_bytes(), pipeline_.compute()), "a memset");
  return {slot.memory.data(), sizes, table_.buckets, table_.slice_capacity, table_.span()};
}

void Downloads::submit() {
  const Slot& slot = slots_[step_ % 2];
  cudaStream_t stream = pipeline_.download();
  const auto download = [&](void* to, size_t offset, size_t bytes) {
    check(cudaMemcpyAsync(to, slot.memory.data() + offset, bytes, cudaMemcpyDeviceToHost, stream),
          "a download");
  };
  record(pipeline_.compute(), slot.ready);
  wait(stream, slot.ready);
  if (records_bytes() != 0) download(table_.slice(step_, 0), 0, records_bytes());
  download(staged_sizes_.get(), records_bytes(), sizes_bytes());
  check(cudaLaunchHostFunc(stream, take_sizes, this), "a host function");
  record(stream, slot.released);
  ++step_;
}

void Downloads::take_sizes(void* self) {
  const Downloads& downloads = *static_cast<Downloads*>(self);
  const auto* staged = static_cast<const uint32_t*>(downloads.staged_sizes_.get());
  std::vector<uint32_t>& sizes = downloads.table_.slice_sizes;
  sizes.insert(sizes.end(), staged, staged + downloads.table_.buckets);
}

RawBuckets write_table(Pipeline& pipeline, size_t record_bytes, uint64_t max_key,
                       const std::function<void(Downloads&)>& pass) {
  require(max_key <= INT64_MAX, "keys below 2^63");
  for (uint32_t capacity = pipeline.layout().slice_capacity;;) {
    RawBuckets table = {record_bytes, max_key, pipeline.layout().buckets, capacity};
    Downloads downloads(pipeline, table);
    pass(downloads);
    pipeline.finish();
    capacity = std::ranges::max(table.slice_sizes);
    if (capacity <= table.slice_capacity) return table;
  }
}

RawBuckets write_table(Pipeline& pipeline, size_t record_bytes, uint64_t max_key, uint32_t items,
                       const std::function<void(Share, Slices)>& launch) {
  const uint32_t steps = pipeline.layout().buckets;
  const auto start_of = [&](uint64_t step) { return static_cast<uint32_t>(step * items / steps); };
  return write_table(pipeline, record_bytes, max_key, [&](Downloads& downloads) {
    for (uint32_t step = 0; step < steps; ++step) {
      const Share share = {start_of(step), start_of(step + 1) - start_of(step)};
      const Slices slices = downloads.acquire();
      if (share.size != 0) launch(share, slices);
      downloads.submit();
    }
  });
}

}  // namespace plot
