#include <map>
#include <mutex>

#include "oracles/plot/hashes.hpp"
#include "oracles/plot/parallel.hpp"
#include "oracles/plot/plot.hpp"

namespace oracles::plot {
namespace {

constexpr unsigned kExtraBits = 6;
constexpr uint64_t kB = 119;
constexpr uint64_t kC = 127;
static_assert(kB * kC == kGroupSpan);

/// The blocks from `first` to `last`, both included.
std::vector<uint8_t> keystream(const PlotId& id, uint64_t first, uint64_t last) {
  std::array<uint8_t, 32> key = {1};
  std::copy(id.begin(), id.end() - 1, key.begin() + 1);
  std::vector<uint8_t> stream;
  for (uint64_t counter = first; counter <= last; ++counter) {
    const std::array<uint8_t, 64> block = chacha8(key, {}, counter);
    stream.insert(stream.end(), block.begin(), block.end());
  }
  return stream;
}

/// Finds the entries of one group by their y.
class GroupIndex {
 public:
  explicit GroupIndex(std::span<const uint64_t> sorted_ys) : ys_(sorted_ys) {}

  void load(uint64_t group) {
    for (size_t i = begin_; i < end_; ++i) firsts_[ys_[i] - base_] = kAbsent;
    base_ = group * kGroupSpan;
    begin_ = std::ranges::lower_bound(ys_, base_) - ys_.begin();
    end_ = std::ranges::lower_bound(ys_, base_ + kGroupSpan) - ys_.begin();
    for (size_t i = end_; i-- != begin_;) firsts_[ys_[i] - base_] = static_cast<uint32_t>(i);
  }

  void pair_with_all(uint32_t left, uint64_t y, std::vector<Pair>& pairs) const {
    for (uint32_t i = firsts_[y - base_]; i < end_ && ys_[i] == y; ++i) pairs.push_back({left, i});
  }

 private:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  std::span<const uint64_t> ys_;
  std::vector<uint32_t> firsts_ = std::vector<uint32_t>(kGroupSpan, kAbsent);
  uint64_t base_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

/// Those whose left entry is in [begin, end).
std::vector<Pair> matches_from(std::span<const uint64_t> ys, size_t begin, size_t end) {
  std::vector<Pair> pairs;
  GroupIndex right_group(ys);
  for (size_t left = begin; left < end; ++left) {
    const uint64_t group = ys[left] / kGroupSpan;
    if (left == begin || group != ys[left - 1] / kGroupSpan) right_group.load(group + 1);
    const std::ptrdiff_t earlier = std::ssize(pairs);
    for (unsigned m = 0; m < kMatchTargets; ++m) {
      right_group.pair_with_all(static_cast<uint32_t>(left), match_target(ys[left], m), pairs);
    }
    std::sort(pairs.begin() + earlier, pairs.end());
  }
  return pairs;
}

std::vector<Entry> first_table(unsigned k, const PlotId& id) {
  std::vector<Entry> table(size_t{1} << k);
  for_ranges(table.size(), [&](size_t begin, size_t end) {
    const std::vector<uint64_t> ys = f1(k, id, begin, end - begin);
    for (size_t x = begin; x < end; ++x) table[x] = {.meta = x, .y = ys[x - begin]};
  });
  return table;
}

/// `table` is reused, since fresh memory of real size is slow to come by.
void make_next_table(unsigned k, int number, const std::vector<Entry>& previous,
                     const std::vector<Pair>& pairs, std::vector<Entry>& table) {
  table.resize(pairs.size());
  for_ranges(table.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Entry& left = previous[pairs[i].left];
      table[i] = fx(k, number, left.y, left.meta, previous[pairs[i].right].meta);
      table[i].parents = pairs[i];
    }
  });
}

template <class T, class Member>
void copy_column(const std::vector<Entry>& table, Member member, std::vector<T>& values) {
  values.resize(table.size());
  for_ranges(table.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) values[i] = static_cast<T>(table[i].*member);
  });
}

Checksum checksum_of(const std::vector<uint64_t>& ys) {
  Checksum checksum = {.entries = ys.size()};
  for (const uint64_t y : ys) {
    checksum.sum_y += y;
    checksum.xor_y ^= y;
  }
  return checksum;
}

}  // namespace

std::vector<uint64_t> f1(unsigned k, const PlotId& id, uint64_t first_x, size_t count) {
  constexpr uint64_t kBlockBits = 512;
  const std::vector<uint8_t> stream =
      keystream(id, first_x * k / kBlockBits, (first_x + count) * k / kBlockBits);
  BitReader reader(stream, first_x * k % kBlockBits);
  std::vector<uint64_t> ys;
  for (uint64_t x = first_x; x < first_x + count; ++x) {
    ys.push_back(static_cast<uint64_t>(reader.read(k)) << kExtraBits | x >> (k - kExtraBits));
  }
  return ys;
}

unsigned meta_bits(unsigned k, int table) { return k * std::array{1U, 2U, 4U, 4U, 3U, 2U, 0U}.at(table - 1); }

Entry fx(unsigned k, int table, uint64_t left_y, Wide left_meta, Wide right_meta) {
  const unsigned width = meta_bits(k, table - 1);
  std::array<uint8_t, 64> buffer = {};
  BitWriter message(buffer);
  message.write(left_y, k + kExtraBits);
  message.write(left_meta, width);
  message.write(right_meta, width);

  std::array<uint8_t, 32> hash;
  blake3(message.written(), hash);
  BitReader reader(hash);
  const auto y = static_cast<uint64_t>(reader.read(k + kExtraBits));
  return {.meta = table <= 3 ? left_meta << width | right_meta : reader.read(meta_bits(k, table)), .y = y};
}

uint64_t match_target(uint64_t left_y, unsigned m) {
  const uint64_t group = left_y / kGroupSpan;
  const uint64_t place = left_y % kGroupSpan;
  const uint64_t root = uint64_t{2} * m + group % 2;
  return (group + 1) * kGroupSpan + (place / kC + m) % kB * kC + (place % kC + root * root) % kC;
}

std::vector<Pair> matches(std::span<const uint64_t> sorted_ys) {
  std::mutex mutex;
  std::map<size_t, std::vector<Pair>> parts;
  for_ranges(sorted_ys.size(), [&](size_t begin, size_t end) {
    std::vector<Pair> part = matches_from(sorted_ys, begin, end);
    const std::scoped_lock lock(mutex);
    parts[begin] = std::move(part);
  });
  std::vector<Pair> pairs;
  pairs.reserve(sorted_ys.size());
  for (const auto& [begin, part] : parts) pairs.insert(pairs.end(), part.begin(), part.end());
  return pairs;
}

Tables propagate(unsigned k, const PlotId& id) {
  Tables tables;
  const auto sort_and_sum = [&](std::vector<Entry>& table) {
    sort_in_parallel(table, [](const Entry& a, const Entry& b) { return a.y < b.y; });
    copy_column(table, &Entry::y, tables.outputs);
    tables.checksums.push_back(checksum_of(tables.outputs));
  };
  std::vector<Entry> table = first_table(k, id);
  sort_and_sum(table);
  copy_column(table, &Entry::meta, tables.xs);

  std::vector<Entry> previous;
  for (int number = 2; number <= 7; ++number) {
    std::swap(previous, table);
    std::vector<Pair>& pairs = tables.parents.emplace_back(matches(tables.outputs));
    make_next_table(k, number, previous, pairs, table);
    sort_and_sum(table);
    copy_column(table, &Entry::parents, pairs);
  }
  return tables;
}

}  // namespace oracles::plot
