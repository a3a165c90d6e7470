#include <algorithm>
#include <set>

#include "families/plot_data.hpp"
#include "oracles/plot/hashes.hpp"
#include "oracles/plot/parallel.hpp"

namespace families {
namespace {

using namespace oracles::plot;
using plot_data::bytes_of;
using plot_data::read_table;
using plot_data::Record;
using ByteVector = std::vector<uint8_t>;

using PlotKnownAnswers = test_data::Needed<>;

TEST_F(PlotKnownAnswers, ChaCha8) {
  for (const Record& r : read_table("hashes/chacha8.tsv", 16)) {
    std::array<uint8_t, 8> iv = {};
    std::ranges::copy(bytes_of(r.fields.at("iv")), iv.begin());
    for (const int counter : {0, 1}) {
      const auto block = chacha8(bytes_of(r.fields.at("key")), iv, counter);
      EXPECT_EQ(ByteVector(block.begin(), block.end()),
                bytes_of(r.fields.at("block" + std::to_string(counter))));
    }
  }
}

/// The values of a name in the BLAKE3 file, which has a member on each line.
std::vector<std::string> blake3_values(const std::string& name) {
  std::ifstream file = test_data::open("hashes/blake3_test_vectors.json");
  const std::string start = " \"" + name + "\": ";
  std::vector<std::string> values;
  for (std::string line; std::getline(file, line);) {
    if (line.find(start) == std::string::npos) continue;
    std::erase(values.emplace_back(line.substr(line.find(start) + start.size())), '"');
    if (values.back().ends_with(',')) values.back().pop_back();
  }
  return values;
}

ByteVector text_bytes(const std::string& text) { return {text.begin(), text.end()}; }

TEST_F(PlotKnownAnswers, Blake3InEachMode) {
  const ByteVector key = text_bytes(blake3_values("key").at(0));
  const ByteVector context = text_bytes(blake3_values("context_string").at(0));
  const std::vector<std::string> lengths = blake3_values("input_len");
  const std::vector<std::string> plain = blake3_values("hash");
  const std::vector<std::string> keyed = blake3_values("keyed_hash");
  const std::vector<std::string> derived = blake3_values("derive_key");
  ASSERT_EQ(lengths.size(), 35U);
  for (size_t i = 0; i < lengths.size(); ++i) {
    ByteVector input(std::stoul(lengths[i]));
    for (size_t j = 0; j < input.size(); ++j) input[j] = j % 251;
    ByteVector out(131);
    blake3(input, out);
    EXPECT_EQ(out, bytes_of(plain.at(i))) << input.size();
    blake3_keyed(std::span(key).first<32>(), input, out);
    EXPECT_EQ(out, bytes_of(keyed.at(i))) << input.size();
    blake3_derive_key(context, input, out);
    EXPECT_EQ(out, bytes_of(derived.at(i))) << input.size();
  }
}

TEST_F(PlotKnownAnswers, F1) {
  for (const Record& r : read_table("chiapos/f1.tsv", 192)) {
    EXPECT_EQ(f1(r.decimal("k"), plot_data::plot_id(), r.hex("x"), 1).at(0), r.hex("y")) << r.line;
  }
}

TEST_F(PlotKnownAnswers, Fx) {
  for (const auto& records : {read_table("chiapos/fx.tsv", 120), read_table("chiapos/fx_upstream.tsv", 12)}) {
    for (const Record& r : records) {
      const Entry entry =
          fx(r.decimal("k"), r.decimal("table"), r.hex("y_left"), r.wide("meta_left"), r.wide("meta_right"));
      EXPECT_EQ(entry.y, r.hex("y")) << r.line;
      EXPECT_TRUE(entry.meta == r.wide("meta")) << r.line;
    }
  }
}

TEST_F(PlotKnownAnswers, EveryMatchOfTable1) {
  using Match = std::array<uint64_t, 5>;
  std::multiset<Match> expected;
  for (const Record& r : read_table("chiapos/matches_k12.tsv", 3851)) {
    expected.insert({r.hex("x_left"), r.hex("x_right"), r.hex("y_left"), r.hex("y_right"), r.hex("y2")});
  }
  const std::vector<uint64_t> ys = f1(12, plot_data::plot_id(), 0, 4096);
  const Tables tables = propagate(12, plot_data::plot_id());
  std::multiset<Match> actual;
  for (const Pair pair : tables.parents.at(0)) {
    const uint32_t left = tables.xs.at(pair.left);
    const uint32_t right = tables.xs.at(pair.right);
    actual.insert({left, right, ys.at(left), ys.at(right), fx(12, 2, ys.at(left), left, right).y});
  }
  EXPECT_TRUE(actual == expected);
}

TEST_F(PlotKnownAnswers, AllSevenTables) {
  Tables tables;
  for (const Record& r : read_table("chiapos/tables.tsv", 28)) {
    if (r.decimal("table") == 1) tables = propagate(r.decimal("k"), plot_data::plot_id());
    const Checksum checksum = tables.checksums.at(r.decimal("table") - 1);
    EXPECT_EQ(checksum.entries, std::stoul(r.fields.at("entries"))) << r.line;
    EXPECT_EQ(checksum.sum_y, r.hex("sum_y")) << r.line;
    EXPECT_EQ(checksum.xor_y, r.hex("xor_y")) << r.line;
  }
}

TEST(PlotOracle, LinePointsCountThePairsInOrder) {
  uint64_t next = 0;
  for (uint32_t greater = 1; greater < 40; ++greater) {
    for (uint32_t lesser = 0; lesser < greater; ++lesser, ++next) {
      EXPECT_EQ(line_point(greater, lesser), next);
      EXPECT_EQ(line_point(lesser, greater), next);
      EXPECT_TRUE(split(next) == Pair({lesser, greater}));
    }
  }
  constexpr uint64_t kLast = (uint64_t{1} << 63) - (uint64_t{1} << 31) - 1;
  EXPECT_EQ(line_point(UINT32_MAX, UINT32_MAX - 1), kLast);
  EXPECT_TRUE(split(kLast) == Pair({UINT32_MAX - 1, UINT32_MAX}));
}

TEST(PlotOracle, AParkHasItsDocumentedBytes) {
  // The differences are 5 and 8 * 300 + 2; the second park holds one key.
  const std::vector<uint64_t> keys = {0x0102, 0x0107, 0x0a69, 0x0b00};
  const Parks parks = write_parks(keys, {3, 3, 3});
  EXPECT_EQ(parks.bytes, bytes_of("0000000000000102a8030000ac02"
                                  "0000000000000b00000000000000"));
  EXPECT_EQ(parks.overruns, 0U);
  EXPECT_EQ(read_parks(parks.bytes, keys.size(), {3, 3, 3}), keys);

  const Parks tight = write_parks(std::span(keys).first(3), {3, 3, 2});
  EXPECT_EQ(tight.bytes, bytes_of("0000000000000102a8ffff0000"));
  EXPECT_EQ(tight.overruns, 1U);
}

TEST(PlotOracle, ParksThatSeveralThreadsWroteReadBack) {
  std::vector<uint64_t> keys(200'001);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = i * i;
  const ParkFormat format = {2048, 12, 2047};
  const Parks parks = write_parks(keys, format);
  EXPECT_EQ(parks.overruns, 0U);
  EXPECT_TRUE(read_parks(parks.bytes, keys.size(), format) == keys);
}

/// Follows a position in the parks of `table` down to its values of x, and computes its entry afresh.
Entry recompute(const std::vector<std::vector<uint64_t>>& points, unsigned k, int table, uint32_t position) {
  if (table == 1) return {.meta = position, .y = f1(k, plot_data::plot_id(), position, 1)[0]};
  const Pair parents = split(points.at(table - 2).at(position));
  Entry left = recompute(points, k, table - 1, parents.left);
  Entry right = recompute(points, k, table - 1, parents.right);
  if (left.y > right.y) std::swap(left, right);
  EXPECT_EQ(matches(std::array{left.y, right.y}).size(), 1U);
  return fx(k, table, left.y, left.meta, right.meta);
}

TEST(PlotOracle, EachOutputOfAPlotHasAProof) {
  constexpr unsigned kK = 12;
  const ParkFormat format = {64, kK - 3, 640};
  const Compressed plot = compress(propagate(kK, plot_data::plot_id()), format);
  std::vector<std::vector<uint64_t>> points;
  points.reserve(plot.parks.size());
  for (const Parks& parks : plot.parks) points.push_back(read_parks(parks.bytes, parks.entries, format));
  ASSERT_EQ(plot.outputs.size(), 76U);
  for (const auto [y, position] : plot.outputs) EXPECT_EQ(recompute(points, kK, 7, position).y, y);

  for (size_t i = 1; i < points.size(); ++i) {
    std::set<uint32_t> used;
    for (const uint64_t point : points[i]) used.insert({split(point).left, split(point).right});
    EXPECT_EQ(used.size(), points[i - 1].size()) << "table " << i + 1 << " keeps entries that lead nowhere";
  }
}

TEST(PlotOracle, SortsWithAnyNumberOfThreads) {
  for (const size_t threads : {2, 3, 16}) {
    std::vector<int> values(101);
    for (int i = 0; i < 101; ++i) values[i] = i * 37 % 101;
    sort_in_parallel(values.begin(), values.end(), std::less{}, threads);
    for (int i = 0; i < 101; ++i) EXPECT_EQ(values[i], i);
  }
}

}  // namespace
}  // namespace families
