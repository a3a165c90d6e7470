// Very many streams and allocations. Memory is measured here, and time in docs/performance.md.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>
#include <random>
#include <set>

#include "device/streams/pending_work.hpp"
#include "runtime/fixture.hpp"

namespace {

using warpfuzz::QueueId;
using warpfuzz::Ticket;
using warpfuzz::device::Clock;
using warpfuzz::device::PendingWork;
using Scale = RuntimeTest;

/// A clock beside the plain table that it stands for.
struct Twins {
  void join(const Twins& other) {
    clock.join(other.clock);
    for (const auto& [queue, tick] : other.ticks) ticks[queue] = std::max(ticks[queue], tick);
  }

  std::vector<Ticket> pending(const PendingWork& queues) const {
    std::vector<Ticket> tickets;
    for (const auto& [queue, tick] : ticks) {
      if (queues.contains({queue, tick})) tickets.push_back({queue, tick});
    }
    return tickets;
  }

  Clock clock;
  std::map<QueueId, uint64_t> ticks;
};

TEST(Clocks, AgreeWithPlainTablesOnRandomWork) {
  for (const size_t width : {2, 7, 60}) {
    std::mt19937_64 random(width);
    PendingWork queues;
    std::vector<Twins> streams(width);
    std::vector<Twins> events(width);
    for (int step = 0; step < 5000; ++step) {
      const size_t index = random() % width;
      const QueueId queue = index * index + 1;
      Twins& stream = streams[index];
      const uint64_t choice = random() % 100;
      if (choice < 35) {
        stream.ticks[queue] = queues.advance(queue, stream.clock).tick;
      } else if (choice < 60) {
        events[random() % width] = stream;
      } else if (choice < 98) {
        stream.join(events[random() % width]);
      } else {
        queues.complete(queues.covered_by(stream.clock));
        ASSERT_TRUE(stream.pending(queues).empty());
      }
      queues.clear_if_complete(stream.clock);
      ASSERT_TRUE(queues.covered_by(stream.clock) == stream.pending(queues)) << width << ", step " << step;
      for (const Ticket ticket : stream.pending(queues))
        ASSERT_EQ(stream.clock.tick_of(ticket.queue), ticket.tick);
    }
  }
}

TEST_F(Scale, AChainOfStreamsNeedsLittleForEach) {
  constexpr size_t kStreams = 5000;
  int* data = device_ints();
  const size_t before = mallinfo2().uordblks;
  cudaEvent_t last = event_after(nullptr);
  for (size_t i = 0; i < kStreams; ++i) {
    cudaStream_t stream = new_stream();
    cudaStreamWaitEvent(stream, last);
    kernels::fill(data, 1, static_cast<int>(i), stream);
    last = event_after(stream);
  }
  EXPECT_LT(mallinfo2().uordblks, before + 4000 * kStreams);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Scale, OneUnorderedReaderAmongManyIsFound) {
  constexpr int kReaders = 3000;
  int* source = device_ints();
  int* results = device_ints(kReaders);
  std::vector<cudaStream_t> streams(300);
  for (cudaStream_t& stream : streams) stream = new_stream();
  kernels::copy(results, source, 1, new_stream());
  for (int i = 1; i < kReaders; ++i) kernels::copy(results + i, source, 1, streams[i % streams.size()]);
  for (cudaStream_t stream : streams) cudaStreamWaitEvent(nullptr, event_after(stream));
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::fill(source, 1, 1);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(Scale, AnAddressThatComesBackDoesNotRaceWithItsEarlierLife) {
  std::set<void*> seen;
  bool came_back = false;
  while (!came_back && seen.size() < 1'000'000) {
    cudaStream_t stream = new_stream();
    void* scratch = nullptr;
    cudaMallocAsync(&scratch, 4, stream);
    cudaFreeAsync(scratch, stream);
    cudaStreamDestroy(stream);
    came_back = !seen.insert(scratch).second;
  }
  EXPECT_TRUE(came_back);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Scale, ThereMayBeMoreManagedBlocksThanAProcessHasMappings) {
  std::vector<void*> blocks(70'000);
  for (void*& block : blocks) ASSERT_EQ(cudaMallocManaged(&block, 4), cudaSuccess);
  kernels::fill(static_cast<int*>(blocks.back()), 1, 8);
  cudaFree(blocks[blocks.size() - 2]);
  EXPECT_EQ(*static_cast<int*>(blocks.back()), 8);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Scale, AForkedChildLeavesTheParentsBlocksAlone) {
  int* kept = pinned_ints();
  *kept = 3;
  const pid_t child = fork();
  if (child == 0) {
    *pinned_ints() = 4;
    _exit(cudaFreeHost(kept));
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(*kept, 3);
  EXPECT_EQ(*pinned_ints(), 0);
}

}  // namespace
