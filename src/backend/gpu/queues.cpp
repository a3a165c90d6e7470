#include "backend/gpu/queues.hpp"

#include <algorithm>

namespace warpfuzz::gpu {
namespace {

constexpr size_t kSlotsPerPage = 1024;
/// Without the older ones, a wait for them lasts a little longer than it must.
constexpr size_t kMaxMarks = 4096;

CUevent event_of(const Stamp& stamp) { return static_cast<CUevent>(stamp.get()); }

/// Serials wrap around.
bool is_after(uint32_t serial, uint32_t other) { return static_cast<int32_t>(serial - other) > 0; }

}  // namespace

Stamp record_stamp(CUstream stream) {
  CUevent event = nullptr;
  driver().cuEventCreate(&event, CU_EVENT_DEFAULT);
  Stamp stamp(event, driver().cuEventDestroy.attempt);
  driver().cuEventRecord(event, stream);
  return stamp;
}

double seconds_between(const Stamp& start, const Stamp& end) {
  driver().cuEventSynchronize(event_of(start));
  driver().cuEventSynchronize(event_of(end));
  float milliseconds = 0;
  driver().cuEventElapsedTime(&milliseconds, event_of(start), event_of(end));
  return milliseconds / 1e3;
}

Queues::Stream Queues::take_stream() {
  if (idle_.empty()) {
    if (unused_slots_.empty())
      unused_slots_ = {static_cast<uint32_t*>(allocate_pinned(kSlotsPerPage * sizeof serial_)),
                       kSlotsPerPage};
    CUstream handle = nullptr;
    driver().cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING);
    idle_.push_back({handle, unused_slots_.data()});
    unused_slots_ = unused_slots_.subspan(1);
  }
  const Stream stream = idle_.back();
  idle_.pop_back();
  *stream.finished = serial_;
  return stream;
}

void Queues::enter(Ticket ticket, std::span<const Ticket> after) {
  if (owed_ != ticket.queue) pay_owed_wait();
  auto entry = active_.find(ticket.queue);
  if (entry == active_.end()) {
    const Stream stream = take_stream();
    const std::lock_guard lock(mutex_);
    entry = active_.emplace(ticket.queue, Queue{.stream = stream, .done = ticket.tick - 1}).first;
  }
  current_ = &entry->second;
  current_->last = ticket.tick;
  for (const Ticket earlier : after) {
    const auto other = pending(earlier);
    if (other == active_.end() || other == entry || current_->followed[earlier.queue] >= earlier.tick)
      continue;
    const Mark& mark = mark_after(other->second, earlier.tick);
    driver().cuStreamWaitEvent(stream(), event_of(mark.stamp), 0);
    current_->followed[earlier.queue] = std::max(mark.tick, earlier.tick);
  }
}

CUstream Queues::stream(bool is_private) {
  current_->all_private = current_->all_private && is_private;
  return current_->stream.handle;
}

void Queues::launched(const KernelInfo& kernel, const LaunchShape& shape) {
  last_launch_ = {&kernel, shape, ++serial_};
  {
    const std::lock_guard lock(mutex_);
    std::deque<Launched>& launches = current_->launches;
    while (!launches.empty() && !is_after(launches.front().serial, *current_->stream.finished))
      launches.pop_front();
    launches.push_back(*last_launch_);
  }
  driver().cuStreamWriteValue32(stream(), device_pointer(current_->stream.finished), serial_, 0);
}

Stamp Queues::stamp() {
  current_->all_private = false;
  return mark_after(*current_, current_->last).stamp;
}

Queues::Active::iterator Queues::pending(Ticket ticket) {
  const auto entry = active_.find(ticket.queue);
  return entry != active_.end() && entry->second.done < ticket.tick ? entry : active_.end();
}

/// A program can wait for the middle of a stream only through an event, which has left a mark there.
const Queues::Mark& Queues::mark_after(Queue& queue, uint64_t tick) {
  const auto found = std::ranges::lower_bound(queue.marks, std::min(tick, queue.last), {}, &Mark::tick);
  if (found != queue.marks.end()) return *found;
  if (queue.marks.size() == kMaxMarks) queue.marks.pop_front();
  return queue.marks.emplace_back(Mark{queue.last, record_stamp(queue.stream.handle)});
}

bool Queues::have_ended(std::span<const Ticket> tickets) {
  return std::ranges::all_of(tickets, [&](Ticket ticket) {
    const auto entry = pending(ticket);
    if (entry == active_.end()) return true;
    const CUresult result =
        driver().cuEventQuery.attempt(event_of(mark_after(entry->second, ticket.tick).stamp));
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) throw DriverError("cuEventQuery", result);
    return result == CUDA_SUCCESS;
  });
}

void Queues::wait(std::span<const Ticket> tickets) {
  for (const Ticket ticket : tickets) {
    const auto entry = pending(ticket);
    if (entry == active_.end()) continue;
    Queue& queue = entry->second;
    if (queue.all_private) {
      owe_wait(entry);
    } else if (ticket.tick >= queue.last) {
      finish(entry);
    } else {
      const Mark& mark = mark_after(queue, ticket.tick);
      driver().cuEventSynchronize(event_of(mark.stamp));
      queue.done = mark.tick;
      while (!queue.marks.empty() && queue.marks.front().tick <= queue.done) queue.marks.pop_front();
    }
  }
}

void Queues::finish(Active::iterator entry) {
  driver().cuStreamSynchronize(entry->second.stream.handle);
  idle_.push_back(entry->second.stream);
  if (owed_ == entry->first) owed_.reset();
  const std::lock_guard lock(mutex_);
  active_.erase(entry);
}

void Queues::owe_wait(Active::iterator entry) {
  if (owed_ != entry->first) pay_owed_wait();
  if (owed_until_ == nullptr) driver().cuEventCreate(&owed_until_, CU_EVENT_DISABLE_TIMING);
  driver().cuEventRecord(owed_until_, entry->second.stream.handle);
  owed_ = entry->first;
  entry->second.done = entry->second.last;
}

void Queues::pay_owed_wait() {
  if (!owed_) return;
  const auto entry = active_.find(*owed_);
  if (entry->second.done == entry->second.last) return finish(entry);
  driver().cuEventSynchronize(owed_until_);
  owed_.reset();
}

void Queues::drain() {
  while (!active_.empty()) finish(active_.begin());
}

bool Queues::is_idle() {
  pay_owed_wait();
  return active_.empty();
}

std::vector<Launched> Queues::running() const {
  const std::lock_guard lock(mutex_);
  std::vector<Launched> firsts;
  for (const auto& [id, queue] : active_) {
    const uint32_t finished = *queue.stream.finished;
    const auto first = std::ranges::find_if(
        queue.launches, [&](const Launched& launch) { return is_after(launch.serial, finished); });
    if (first != queue.launches.end()) firsts.push_back(*first);
  }
  std::ranges::sort(firsts,
                    [](const Launched& a, const Launched& b) { return is_after(b.serial, a.serial); });
  return firsts;
}

}  // namespace warpfuzz::gpu
