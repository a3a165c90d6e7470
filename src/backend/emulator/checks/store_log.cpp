#include "backend/emulator/checks/store_log.hpp"

#include <algorithm>
#include <ranges>

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

void StoreLog::add(const Entry& entry) {
  entries_.push_back(entry);
  for (bytes_ += sizeof entry; bytes_ > max_bytes_; entries_.pop_front()) {
    bytes_ -= sizeof entry;
    if (entries_.front().kind != Kind::Download) continue;
    bytes_ -= downloads_.front().size();
    downloads_.pop_front();
  }
}

void StoreLog::add_lanes(const Warp& warp, const Instruction& in, uint64_t address, uint32_t first_lane,
                         uint32_t lanes, uint8_t lane_bytes) {
  const Launch& launch = *warp.launch;
  launches_.try_emplace(launches_.end(), launch.number, LaunchEntry{&launch.kernel, launch.shape});
  add({address, uint64_t{lanes} * lane_bytes, Kind::Store, lane_bytes,
       static_cast<uint16_t>(warp.index * kWarpSize + first_lane), warp.site_of(in), warp.block->ordinal,
       launch.number});
}

void StoreLog::add_store(const Access& access, LaneMask lanes) {
  if (access.space != ptx::Space::Global) return;
  const auto add_from = [&](uint32_t lane, uint32_t count) {
    add_lanes(access.warp, access.instruction, access.location(lane), lane, count, access.use.bytes);
  };
  if (access.contiguous && lanes == access.lanes) return add_from(first_lane(lanes), lane_count(lanes));
  for (const uint32_t lane : each_lane(lanes)) add_from(lane, 1);
}

void StoreLog::add_bulk_store(const Warp& warp, const Instruction& in, uint32_t lane, uint64_t address,
                              uint32_t size) {
  for (uint32_t done = 0; done < size; done += UINT8_MAX)
    add_lanes(warp, in, address + done, lane, 1, std::min<uint32_t>(size - done, UINT8_MAX));
}

void StoreLog::add_copy(uint64_t to, uint64_t from, uint64_t size) {
  add({.begin = to, .size = size, .kind = Kind::Copy, .source = from});
}

void StoreLog::add_host_write(uint64_t to, uint64_t size) { add({to, size, Kind::HostWrite}); }

void StoreLog::add_download(uint64_t to, uint64_t from, std::span<const std::byte> bytes) {
  const std::span<const std::byte> kept = bytes.first(std::min<uint64_t>(bytes.size(), max_bytes_ / 4));
  downloads_.emplace_back(kept.begin(), kept.end());
  bytes_ += kept.size();
  add({.begin = to, .size = bytes.size(), .kind = Kind::Download, .source = from});
}

LastStore StoreLog::describe(const Entry& store, uint64_t address) const {
  const auto& [kernel, shape] = launches_.at(store.launch);
  const uint64_t thread =
      store.first_thread + (std::max(address, store.begin) - store.begin) / store.lane_bytes;
  return {Site{"stored", source_stack(kernel->memory_sites[store.site]),
               ThreadPosition{position_in(shape.grid, store.source), position_in(shape.block, thread)}},
          kernel->info.name, shape};
}

std::optional<LastStore> StoreLog::last_store(std::span<const std::byte> element) const {
  auto address = reinterpret_cast<uint64_t>(element.data());
  auto download = downloads_.end();
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (entry.kind == Kind::Download) --download;
    if (address >= entry.begin + entry.size || entry.begin >= address + element.size()) continue;
    if (entry.kind == Kind::Store) return describe(entry, address);
    if (entry.kind == Kind::HostWrite) return LastStore{};
    const uint64_t offset = address - entry.begin;
    if (address < entry.begin) return std::nullopt;
    if (entry.kind == Kind::Download &&
        (offset + element.size() > download->size() ||
         !std::ranges::equal(std::span(*download).subspan(offset, element.size()), element)))
      return std::nullopt;
    address = entry.source + offset;
  }
  return std::nullopt;
}

}  // namespace warpfuzz::checks
