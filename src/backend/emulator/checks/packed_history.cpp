#include "backend/emulator/checks/packed_history.hpp"

#include <lz4.h>

#include <algorithm>
#include <cassert>
#include <vector>
#include "backend/emulator/checks/cells.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// About 1.5 MiB of stamps, or more where narrower accesses later split the cells.
constexpr uint64_t kUnpackedCells = 1 << 16;

/// Marks the difference of a cell that has a stamp. Stamps leave this bit free.
constexpr uint64_t kIsStamped = uint64_t{1} << 63;

/// Empty cells stay zero, so that stamps with gaps between them still differ regularly.
void to_differences(const MeteredArray<Stamp>& cells) {
  Stamp last = 0;
  for (Stamp& cell : std::span(cells.data(), cells.size())) {
    const Stamp stamp = cell;
    cell = stamp == 0 ? 0 : (stamp - last) | kIsStamped;
    last = stamp == 0 ? last : stamp;
  }
}

void to_stamps(const MeteredArray<Stamp>& cells) {
  Stamp last = 0;
  for (Stamp& cell : std::span(cells.data(), cells.size())) {
    last += cell;
    cell = cell == 0 ? 0 : last & ~kIsStamped;
  }
}

/// The packed form is, for each array of cells, the size of its LZ4 block and then that block.
using BlockSize = int32_t;

void pack_history(MemoryMeter& meter, Page& page) {
  AccessHistory& history = page.records.history;
  const auto bytes = static_cast<int>(Cells::count_in(page) * sizeof(Stamp));
  const int bound = LZ4_compressBound(bytes);
  const MeteredArray<char> blocks(meter, history.cell_arrays().size() * (sizeof(BlockSize) + bound));
  char* end = blocks.data();
  for (MeteredArray<Stamp>* cells : history.cell_arrays()) {
    to_differences(*cells);
    const char* const from = reinterpret_cast<const char*>(cells->data());
    const BlockSize size = *cells ? LZ4_compress_default(from, end + sizeof size, bytes, bound) : 0;
    std::memcpy(end, &size, sizeof size);
    end += sizeof size + size;
    *cells = {};
  }
  history.form = HistoryForm::Packed;
  history.packed = MeteredArray<char>(meter, end - blocks.data());
  std::copy(blocks.data(), end, history.packed.data());
}

void unpack_history(MemoryMeter& meter, Page& page) {
  AccessHistory& history = page.records.history;
  const auto bytes = static_cast<int>(Cells::count_in(page) * sizeof(Stamp));
  const char* next = history.packed.data();
  for (MeteredArray<Stamp>* cells : history.cell_arrays()) {
    BlockSize size = 0;
    std::memcpy(&size, next, sizeof size);
    next += sizeof size;
    if (size == 0) continue;
    *cells = MeteredArray<Stamp>(meter, Cells::count_in(page));
    [[maybe_unused]] const int unpacked =
        LZ4_decompress_safe(next, reinterpret_cast<char*>(cells->data()), size, bytes);
    assert(unpacked == bytes);
    to_stamps(*cells);
    next += size;
  }
  history.packed = {};
  history.form = HistoryForm::Cells;
}

}  // namespace

void HistoryPacker::unpack(Page& page) {
  unpack_history(meter_, page);
  // Unpacking costs about as much as an access to each cell, and must not come to outweigh the accesses.
  const uint64_t cost = Cells::count_in(page);
  if (unspent_accesses_ < cost) extra_cells_ += cost;
  unspent_accesses_ = std::min(unspent_accesses_ - std::min(unspent_accesses_, cost), kUnpackedCells);
  add(page);
}

void HistoryPacker::add(Page& page) {
  unpacked_.push_back({&page, Cells::count_in(page)});
  unpacked_cells_ += unpacked_.back().cells;
  for (; unpacked_cells_ > kUnpackedCells + extra_cells_; ++oldest_) {
    pack_history(meter_, *unpacked_[oldest_].page);
    unpacked_cells_ -= unpacked_[oldest_].cells;
  }
  if (2 * oldest_ <= unpacked_.size()) return;
  unpacked_.erase(unpacked_.begin(), unpacked_.begin() + static_cast<ptrdiff_t>(std::exchange(oldest_, 0)));
}

}  // namespace warpfuzz::checks
