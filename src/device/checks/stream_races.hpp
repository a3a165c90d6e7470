#pragma once

#include <map>
#include <span>
#include <vector>

#include "device/checks/flag_order.hpp"
#include "device/checks/operation.hpp"
#include "device/checks/stripes.hpp"

namespace warpfuzz::device {

/// Finds conflicting accesses of two pending operations of which neither happens before the other.
class StreamRaces {
 public:
  StreamRaces(Backend& backend, Reporter& reporter, const PendingWork& pending, bool report_same_value_stores)
      : backend_(backend),
        reporter_(reporter),
        pending_(pending),
        flags_(pending),
        compares_values_(!report_same_value_stores) {}

  /// Two stores of the same bytes are let through, but hashing them takes time.
  enum class Values : uint8_t {
    Ignore,
    Compare,   ///< The values are compared with those of earlier stores.
    Remember,  ///< They are also kept for later stores.
  };

  /// Whether `record` would look at the values that such an operation stores.
  bool hashes(const Clock& clock, Values values) const;
  /// Call it just after the operation has executed, and when a kernel is first suspended. It gives
  /// what the operation may have waited for through flags.
  Clock record(const SharedOperation& operation, std::span<const TouchedRange> ranges, Values values);
  /// Holds what a dependent kernel has done before its wait against the kernels that it may overlap. Call it
  /// for every kernel, before `record`.
  void check_overlap(const SharedOperation& kernel, const OperationResult& result);
  /// The bytes have been freed, maybe in a stream. Their addresses may come back as another allocation's.
  void forget(DeviceAddress begin, DeviceAddress end);
  void tell_host(const Clock& work) { flags_.tell_host(work); }
  /// Call it when nothing is pending.
  void clear();

 private:
  struct Entry {
    Access access;
    uint64_t stored = 0;  ///< A hash of a write's whole range and its bytes; zero if unknown.
    Stripes stripes;
  };
  struct Record {
    DeviceAddress begin;
    DeviceAddress end;
    Entry entry;
  };
  /// Bytes with one history, oldest first. An access replaces those that happen before it and conflict with
  /// no more than it does.
  struct Segment {
    DeviceAddress end;
    std::vector<Entry> entries;
  };
  using Segments = std::map<DeviceAddress, Segment>;

  uint64_t hash_of_store(const TouchedRange& range);
  uint64_t hash_of_bytes(DeviceAddress begin, uint64_t size);
  /// What the operation in `backlog_` may have waited for.
  Clock receive_signals(const Operation& operation);
  static std::optional<DeviceAddress> first_in_common(const Record& record,
                                                      const Segments::value_type& segment,
                                                      const Entry& entry);
  void check(const Record& record, const Clock& signalled);
  void report(const Access& later, const Access& earlier, DeviceAddress address,
              std::string_view remedy = {});
  Segments::const_iterator first_overlap(DeviceAddress begin) const;
  void split_at(DeviceAddress address);
  /// Without a `clock`, the record follows everything.
  void index(const Record& record, const Clock* clock);
  void append(std::vector<Entry>& history, const Entry& entry, const Clock* clock) const;
  void shorten(std::vector<Entry>& history) const;
  void index_backlog();
  void sweep();

  Backend& backend_;
  Reporter& reporter_;
  const PendingWork& pending_;
  FlagOrder flags_;
  bool compares_values_;
  Segments segments_;
  /// Operations that follow everything pending cannot race, so they are indexed only when one comes that may.
  /// While that one is checked, this holds its records alone.
  std::vector<Record> backlog_;
  /// For each recent kernel that does not wait before its dependents start, by its tick, what they overlap
  /// too.
  std::map<uint64_t, std::vector<Ticket>> passed_on_;
  size_t next_sweep_ = 0;
  std::vector<std::byte> scratch_;
};

}  // namespace warpfuzz::device
