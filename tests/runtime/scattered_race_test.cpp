// Races between streams whose kernels touch thousands of scattered elements.
#include <array>
#include <random>

#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

class ScatteredRace : public RuntimeTest {
 protected:
  /// No multiple of a mask's stretch.
  static constexpr int kElements = 12'345;

  struct Selection {
    std::vector<bool> has;
    int* indices;
    int count;
  };

  template <class Choose>
  static Selection select(Choose choose) {
    std::vector<bool> has(kElements);
    Values indices;
    for (int i = 0; i < kElements; ++i) {
      has[i] = choose(i);
      if (has[i]) indices.push_back(i);
    }
    int* const device = device_ints(indices.size());
    cudaMemcpy(device, indices.data(), indices.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaDeviceSynchronize();
    return {has, device, static_cast<int>(indices.size())};
  }
  /// A third of the elements, and one long run.
  Selection at_random() {
    return select([&](int i) { return random() % 3 == 0 || (i >= 1000 && i < 1300); });
  }

  void gather(const Selection& some) { kernels::gather(out, data, some.indices, some.count, first); }
  void scatter(const Selection& some, int value, cudaStream_t stream) {
    kernels::scatter(data, some.indices, some.count, value, stream);
  }

  std::mt19937 random{1};
  int* data = device_ints(kElements);
  int* out = device_ints(size_t{7} * kElements);
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
};

TEST_F(ScatteredRace, AStoreRacesWithExactlyTheElementsThatWereRead) {
  const Selection read = at_random();
  for (const int start : {0, 60, 995, 1296, kElements - 8}) {
    for (int i = start; i < start + 8; ++i) {
      warpfuzz::device::begin_case({});
      gather(read);
      cudaMemsetAsync(data + i, 1, sizeof(int), second);
      EXPECT_EQ(new_kinds().size(), read.has[i] ? 1 : 0) << i;
    }
  }
}

TEST_F(ScatteredRace, StoresToAllTheOtherElementsAreQuiet) {
  const Selection read = at_random();
  const Selection others = select([&](int i) { return !read.has[i]; });
  const Selection one_more = select([&](int i) { return !read.has[i] || i == 1001; });
  gather(read);
  scatter(others, 1, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  scatter(one_more, 1, second);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, HasSubstr("byte 4004 of"));
}

TEST_F(ScatteredRace, EachOfSeveralLaunchesKeepsItsOwnElements) {
  const std::array reads = {at_random(), at_random(), at_random()};
  for (int i = 100; i < 124; ++i) {
    for (const bool waits_for_the_first : {false, true}) {
      warpfuzz::device::begin_case({});
      gather(reads[0]);
      if (waits_for_the_first) cudaStreamWaitEvent(second, event_after(first));
      gather(reads[1]);
      gather(reads[2]);
      cudaMemsetAsync(data + i, 1, sizeof(int), second);
      const bool races = reads[1].has[i] || reads[2].has[i] || (reads[0].has[i] && !waits_for_the_first);
      EXPECT_EQ(new_kinds().size(), races ? 1 : 0) << i << " " << waits_for_the_first;
    }
  }
}

TEST_F(ScatteredRace, AnEarlyReadOutlastsManyLaterOnes) {
  constexpr int kOnlyAtFirst = 100;
  const auto sparse = [&](bool is_first) {
    return select([&](int i) { return i == kOnlyAtFirst ? is_first : random() % 8 == 0; });
  };
  const Selection early = sparse(true);
  std::vector<Selection> later(24);
  for (Selection& some : later) some = sparse(false);
  const std::array streams = {first,        new_stream(), new_stream(), new_stream(),
                              new_stream(), new_stream(), new_stream()};
  gather(early);
  for (size_t launch = 0; launch < 1100; ++launch) {
    const Selection& some = later[launch % later.size()];
    const size_t turn = launch % streams.size();
    kernels::gather(out + turn * kElements, data, some.indices, some.count, streams[turn]);
  }
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemsetAsync(data + kOnlyAtFirst, 1, sizeof(int), second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(ScatteredRace, StoresInTheLegacyStreamRaceWithExactlyTheirElements) {
  const std::array stores = {at_random(), at_random()};
  for (int i = 52; i < 76; ++i) {
    warpfuzz::device::begin_case({});
    for (const Selection& some : stores) scatter(some, 1, nullptr);
    kernels::copy(out, data + i, 1, second);
    EXPECT_EQ(new_kinds().size(), stores[0].has[i] || stores[1].has[i] ? 1 : 0) << i;
  }
}

TEST_F(ScatteredRace, TheSameStoresOfOneValueAreLetThrough) {
  const Selection some = at_random();
  scatter(some, 1, first);
  scatter(some, 1, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  scatter(some, 2, second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

}  // namespace
