#include "plot/plot.hpp"

#include "families/on_device.hpp"
#include "families/plot_data.hpp"

// What the header promises, against values worked out without the oracle.
namespace families {
namespace {

using plot::Keyed;
using plot::Pipeline;
using plot_data::bytes_of;
using plot_data::read_table;
using plot_data::Record;

template <class T>
class Input : DeviceArray<T> {
 public:
  explicit Input(const std::vector<T>& values) : DeviceArray<T>(values), size_(values.size()) {}
  plot::View<T> view() const { return {this->data(), size_}; }

 private:
  uint32_t size_;
};

using Plot = OnDevice;
using PlotKernelAnswers = test_data::Needed<OnDevice>;

TEST_F(PlotKernelAnswers, F1) {
  Pipeline pipeline({});
  for (const Record& r : read_table("chiapos/f1.tsv", 192)) {
    if (r.decimal("k") > plot::kMaxK) continue;
    const auto table = plot::f1(pipeline, r.decimal("k"), plot_data::plot_id(), r.hex("x"), 1);
    EXPECT_EQ(table.records(0).at(0).y, r.hex("y")) << r.line;
  }
}

TEST_F(PlotKernelAnswers, Fx) {
  const Input<plot::Pair> pair(std::vector<plot::Pair>{{0, 1}});
  for (const Record& r : read_table("chiapos/fx.tsv", 120)) {
    const auto entry = [&](const char* meta) {
      return plot::Entry{r.hex("y_left"), r.hex(meta), static_cast<uint64_t>(r.wide(meta) >> 64)};
    };
    const Input<plot::Entry> parents({entry("meta_left"), entry("meta_right")});
    Pipeline pipeline({});
    const plot::Entry child =
        plot::fx(pipeline, r.decimal("k"), r.decimal("table"), parents.view().data, pair.view())
            .records(0)
            .at(0);
    EXPECT_EQ(child.y, r.hex("y")) << r.line;
    EXPECT_EQ(child.meta_low, entry("meta").meta_low) << r.line;
    EXPECT_EQ(child.meta_high, entry("meta").meta_high) << r.line;
  }
}

TEST_F(PlotKernelAnswers, AllSevenTablesThoughEveryCapacityOverflows) {
  Pipeline pipeline({.buckets = 3});
  const plot::Plot result = plot::make_plot(pipeline, 12, plot_data::plot_id(), {2048, 9, 4096});
  for (const Record& r : read_table("chiapos/tables.tsv", 28)) {
    if (r.decimal("k") != 12) continue;
    const plot::Checksum checksum = result.checksums.at(r.decimal("table") - 1);
    EXPECT_EQ(checksum.entries, std::stoul(r.fields.at("entries"))) << r.line;
    EXPECT_EQ(checksum.sum_y, r.hex("sum_y")) << r.line;
    EXPECT_EQ(checksum.xor_y, r.hex("xor_y")) << r.line;
  }
  EXPECT_EQ(result.compressed.outputs.size(), 76U);
}

TEST_F(Plot, ASliceGrowsToWhatItNeeds) {
  const Input<Keyed> records(std::vector<Keyed>(600, {99, 0}));
  Pipeline pipeline({.buckets = 2, .slice_capacity = 7});
  const plot::Buckets<Keyed> table = plot::scatter(pipeline, records.view(), 99);
  EXPECT_EQ(table.slice_capacity, 300U);
  EXPECT_EQ(table.slice_sizes, (std::vector<uint32_t>{0, 300, 0, 300}));
}

TEST_F(Plot, NeitherGroupsNorTheMatchesOfOneEntryAreBounded) {
  // The y 0 matches the first place of the next group.
  std::vector<plot::Entry> entries(603, {15113});
  entries[0].y = entries[1].y = entries[2].y = 0;
  const Input<plot::Entry> table(entries);
  EXPECT_EQ(plot::match(Pipeline({.pair_capacity = 5}), table.view()).size(), 1800U);
}

TEST_F(Plot, AParkHasItsDocumentedBytesAndOverrunsAreCounted) {
  const Input<Keyed> keys({{0x0102}, {0x0107}, {0x0a69}, {0x0b00}});
  const Pipeline pipeline({});
  EXPECT_EQ(plot::write_parks(pipeline, keys.view(), {3, 3, 3}).bytes,
            bytes_of("0000000000000102a8030000ac02"
                     "0000000000000b00000000000000"));
  const plot::Parks tight = plot::write_parks(pipeline, keys.view(), {2, 3, 0});
  EXPECT_EQ(tight.bytes, bytes_of("0000000000000102a0ffff"
                                  "0000000000000a69e0ffff"));
  EXPECT_EQ(tight.overruns, 2U);
}

TEST_F(Plot, RefusesArgumentsThatMakeNoSense) {
  EXPECT_THROW(Pipeline({.buckets = 0}), plot::Error);
  EXPECT_THROW(Pipeline({.buckets = plot::kMaxBuckets + 1}), plot::Error);
  Pipeline pipeline({});
  EXPECT_THROW(plot::f1(pipeline, 33, {}, 0, 1), plot::Error);
  EXPECT_THROW(plot::f1(pipeline, 8, {}, 255, 2), plot::Error);
  EXPECT_THROW(plot::fx(pipeline, 8, 8, nullptr, {}), plot::Error);
  EXPECT_THROW(plot::scatter(pipeline, {}, UINT64_MAX), plot::Error);
  EXPECT_THROW(plot::write_parks(pipeline, {}, {0, 3, 3}), plot::Error);
  EXPECT_THROW(plot::compress(pipeline, {}, {1, 3, 3}), plot::Error);
  EXPECT_THROW(plot::make_plot(pipeline, 31, {}, {1, 3, 3}), plot::Error);
}

}  // namespace
}  // namespace families
