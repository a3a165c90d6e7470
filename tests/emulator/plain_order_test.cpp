#include "backend/emulator/checks/plain_order.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

namespace warpfuzz::checks {
namespace {

/// Thread 33 of block 1 reads, after a barrier at clock 2.
class PlainOrderRules : public ::testing::Test {
 protected:
  Stamp read_by(uint64_t block, uint32_t clock, uint32_t thread) const {
    return format.make(block, clock, thread, 1, 0);
  }

  /// No access, and accesses on either side of each boundary that the rules know.
  std::vector<Stamp> earlier_accesses() const {
    std::vector<Stamp> stamps = {0};
    for (const uint64_t block : {0U, 1U, 0x7ffffffeU}) {
      for (const uint32_t clock : {1, 2}) {
        for (const uint32_t thread : {0, 32, 33}) {
          for (const int flags : {0, +StampWrite, +StampStrong, +StampDoubtful, +StampInFlight})
            stamps.push_back(format.make(block, clock, thread, 2, flags));
        }
      }
    }
    return stamps;
  }

  const StampFormat format{0x7fffffff, 3};
  const PlainOrder order{format.start_of_block(1), format.span_before(2), format.identity_bits()};
  const Stamp own = read_by(1, 2, 33);
};

TEST_F(PlainOrderRules, OnlyTheThreadItselfAndItsBlockBeforeTheBarrierAreOrdered) {
  EXPECT_TRUE(order.holds_for_one(0, own));
  EXPECT_TRUE(order.holds_for_one(read_by(1, 2, 33), own));
  EXPECT_TRUE(order.holds_for_one(read_by(1, 1, 32), own));
  EXPECT_FALSE(order.holds_for_one(read_by(1, 2, 32), own));
  EXPECT_FALSE(order.holds_for_one(read_by(0, 1, 33), own));
  EXPECT_FALSE(order.holds_for_one(format.make(1, 1, 33, 1, StampInFlight), own));
}

TEST_F(PlainOrderRules, BothFormsOfTheTestAgree) {
  for (const Stamp earlier : earlier_accesses())
    EXPECT_EQ(order.holds(earlier, own), order.holds_for_one(earlier, own) ? ~uint64_t{0} : 0) << earlier;
}

TEST_F(PlainOrderRules, BothFormsKeepTheSameReaders) {
  const std::vector<Stamp> stamps = earlier_accesses();
  for (const Stamp write : stamps) {
    for (const Stamp first : stamps) {
      for (const Stamp second : stamps) {
        std::pair masked(first, second);
        std::pair branched(first, second);
        const uint64_t plain = order.add_reader(write, masked.first, masked.second, own);
        const bool is_plain = order.add_one_reader(write, branched.first, branched.second, own);
        ASSERT_EQ(plain, is_plain ? ~uint64_t{0} : 0) << write << " " << first << " " << second;
        ASSERT_EQ(masked, branched) << write << " " << first << " " << second;
      }
    }
  }
}

}  // namespace
}  // namespace warpfuzz::checks
