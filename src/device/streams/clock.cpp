#include "device/streams/clock.hpp"

#include <bit>

namespace warpfuzz::device {

/// A node of a Patricia tree over queues, after Okasaki and Gill, "Fast Mergeable Integer Maps" (1998).
struct Clock::Node {
  /// A leaf's queue. For a branch, any queue beneath it: all of them agree above `bit`.
  QueueId key;
  uint64_t bit = 0;  ///< Tells `low` from `high`. Zero in a leaf.
  /// An operation that follows, or is, every ticket beneath this node, so whoever knows of it can skip the
  /// node. A leaf's is its own ticket. A branch that a join has made has none until the next `add`.
  mutable Ticket witness;
  Tree low;
  Tree high;

  bool has_witness() const { return witness.tick != 0; }
  bool is_known_to(const Clock* clock) const {
    return clock != nullptr && has_witness() && clock->covers(witness);
  }
  bool has_room_for(const Node& other) const { return bit > other.bit && (key ^ other.key) / 2 < bit; }

  static Tree branch(uint64_t bit, Tree low, Tree high) {
    const QueueId key = low->key;
    return std::make_shared<const Node>(Node{key, bit, {}, std::move(low), std::move(high)});
  }

  /// `tree` itself if these are its children.
  static Tree with_children(const Tree& tree, Tree low, Tree high) {
    return low == tree->low && high == tree->high ? tree : branch(tree->bit, std::move(low), std::move(high));
  }

  void fill_in_witness(Ticket ticket) const {
    if (has_witness()) return;
    witness = ticket;
    low->fill_in_witness(ticket);
    high->fill_in_witness(ticket);
  }

  void collect(const Predicate& is_known, std::vector<Ticket>& tickets) const {
    if (has_witness() && is_known(witness)) return;
    if (bit == 0) return tickets.push_back(witness);
    low->collect(is_known, tickets);
    high->collect(is_known, tickets);
  }
};

uint64_t Clock::tick_of(QueueId queue) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = ((queue & node->bit) == 0 ? node->low : node->high).get();
  return node != nullptr && node->key == queue ? node->witness.tick : 0;
}

void Clock::add(Ticket ticket) {
  const Tree leaf = std::make_shared<const Node>(Node{.key = ticket.queue, .witness = ticket});
  root_ = merged(root_, leaf, nullptr, nullptr);
  root_->fill_in_witness(ticket);
}

void Clock::join(const Clock& other) { root_ = merged(root_, other.root_, this, &other); }

/// The trees are all that their clocks hold of one range of queues. Without the clocks, nothing is
/// skipped.
Clock::Tree Clock::merged(const Tree& mine, const Tree& theirs, const Clock* my_clock,
                          const Clock* their_clock) {
  if (theirs == nullptr || theirs == mine) return mine;
  if (mine == nullptr) return theirs;
  if (theirs->is_known_to(my_clock)) return mine;
  if (mine->is_known_to(their_clock)) return theirs;
  const auto merge = [&](const Tree& a, const Tree& b) { return merged(a, b, my_clock, their_clock); };
  if (mine->has_room_for(*theirs)) {
    return (theirs->key & mine->bit) == 0 ? Node::with_children(mine, merge(mine->low, theirs), mine->high)
                                          : Node::with_children(mine, mine->low, merge(mine->high, theirs));
  }
  if (theirs->has_room_for(*mine)) return merged(theirs, mine, their_clock, my_clock);
  const uint64_t bit = std::bit_floor(mine->key ^ theirs->key);
  if (bit > mine->bit && bit > theirs->bit)
    return (mine->key & bit) == 0 ? Node::branch(bit, mine, theirs) : Node::branch(bit, theirs, mine);
  if (mine->bit == 0) return mine->witness.tick >= theirs->witness.tick ? mine : theirs;
  return Node::with_children(mine, merge(mine->low, theirs->low), merge(mine->high, theirs->high));
}

std::vector<Ticket> Clock::tickets_beyond(const Predicate& is_known) const {
  std::vector<Ticket> tickets;
  if (root_ != nullptr) root_->collect(is_known, tickets);
  return tickets;
}

const Ticket* Clock::latest() const {
  return root_ != nullptr && root_->has_witness() ? &root_->witness : nullptr;
}

}  // namespace warpfuzz::device
