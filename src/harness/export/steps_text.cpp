#include "harness/export/steps_text.hpp"

#include <fmt/core.h>

#include <map>

#include <algorithm>
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using namespace transcript;

std::string dimensions(Dim3 size) {
  return size.y == 1 && size.z == 1 ? std::to_string(size.x)
                                    : fmt::format("{{{}, {}, {}}}", size.x, size.y, size.z);
}

std::string shape_text(const Launch& launch) {
  std::string text = fmt::format("{}, {}", dimensions(launch.shape.grid), dimensions(launch.shape.block));
  const bool is_special = launch.cluster || launch.is_cooperative || launch.is_dependent;
  if (is_special || launch.shape.dynamic_shared_bytes != 0)
    text += fmt::format(", {}", launch.shape.dynamic_shared_bytes);
  if (is_special)
    text += fmt::format(", {}, {}, {}", dimensions(launch.cluster.value_or(Dim3{0, 0, 0})),
                        launch.is_cooperative, launch.is_dependent);
  return "{" + text + "}";
}

class StepWriter {
 public:
  StepWriter(const Transcript& transcript, const Slice& slice, const std::set<size_t>& results,
             DataText& text)
      : transcript_(transcript), slice_(slice), results_(results), text_(text) {
    for (const size_t index : slice.steps) {
      const Ticket ticket = transcript.steps[index].ticket;
      if (ticket != Ticket()) steps_by_tick_[ticket.queue][ticket.tick] = index;
    }
    // One queue is in order by itself.
    if (steps_by_tick_.size() == 1) steps_by_tick_.clear();
    for (const size_t index : slice.steps) {
      for (const size_t earlier : awaited_by(index)) {
        awaits_[index].push_back(earlier);
        if (!waits_for_whole_queue(index, earlier)) awaited_.insert(earlier);
      }
    }
  }

  std::string write() && {
    declare();
    for (const size_t index : slice_.steps) write_step(index);
    return std::move(code_);
  }

  void operator()(const Upload& upload) {
    line("upload({}, {}{});", rows(upload.to), data(upload.data), stream_);
  }
  void operator()(const Fill& fill) { line("fill({}, {}{});", rows(fill.to), data({fill.period}), stream_); }
  void operator()(const Copy& copy) { line("copy({}, {}{});", rows(copy.to), rows(copy.from), stream_); }
  void operator()(const Download& download) {
    line("{}download({}{});", results_.contains(index_) ? fmt::format("const Bytes result{} = ", index_) : "",
         rows(download.from), stream_);
  }
  void operator()(const Launch& launch) {
    const std::vector<KernelParameter>& parameters = transcript_.kernels.at(launch.kernel).info.parameters;
    std::vector<std::string> arguments;
    for (const Data& argument : launch.arguments) {
      allocate_for(argument);
      arguments.push_back(text_.argument(argument, parameters[arguments.size()].form));
    }
    const bool is_long = std::ranges::any_of(
        arguments, [](const std::string& each) { return each.find('\n') != std::string::npos; });
    line("launch({}, {},\n         {{{}}}{});", text_.name_of(launch.kernel), shape_text(launch),
         join(arguments, is_long ? ",\n          " : ", "), stream_);
  }
  void operator()(const Free& free) {
    if (freed_.insert(free.buffer).second && allocated_.contains(free.buffer)) write_free(free.buffer);
  }
  void operator()(const Wait& /*wait*/) {}

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    code_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  std::string stream_name(QueueId queue) const {
    return fmt::format("stream{}", std::distance(steps_by_tick_.begin(), steps_by_tick_.find(queue)) + 1);
  }

  /// Gives the steps of other queues that a step must wait for, and that its queue or the host has not yet
  /// waited for.
  std::vector<size_t> awaited_by(size_t index) {
    const Step& step = transcript_.steps[index];
    std::vector<size_t> steps;
    for (const Ticket ticket : step.after) {
      const auto queue = steps_by_tick_.find(ticket.queue);
      if (queue == steps_by_tick_.end() || ticket.queue == step.ticket.queue) continue;
      const auto later = queue->second.upper_bound(ticket.tick);
      if (later == queue->second.begin()) continue;
      const size_t earlier = std::prev(later)->second;
      if (earlier < index && waits_.emplace(step.ticket.queue, earlier).second) steps.push_back(earlier);
    }
    return steps;
  }

  /// The host then needs no event.
  bool waits_for_whole_queue(size_t index, size_t earlier) const {
    const Ticket awaited = transcript_.steps[earlier].ticket;
    const std::map<uint64_t, size_t>& queue = steps_by_tick_.at(awaited.queue);
    const auto next = queue.upper_bound(awaited.tick);
    return transcript_.steps[index].ticket == Ticket() && (next == queue.end() || next->second > index);
  }

  void declare() {
    for (const auto& [limit, value] : transcript_.limits)
      line("RUNTIME(cudaDeviceSetLimit, cudaLimit({}), {});", static_cast<int>(limit), value);
    for (const ModuleId module : slice_.modules)
      line("const CUmodule module{0} = load(ptx{0}());", static_cast<uint32_t>(module));
    for (const KernelId id : slice_.kernels) {
      const Kernel& kernel = transcript_.kernels.at(id);
      line("const CUfunction {} = kernel(module{}, {});", text_.name_of(id),
           static_cast<uint32_t>(kernel.module), string_literal(kernel.symbol));
    }
    for (const auto& [queue, steps] : steps_by_tick_)
      line("const cudaStream_t {} = new_stream();", stream_name(queue));
    code_ += "\n";
  }

  void write_step(size_t index) {
    const Step& step = transcript_.steps[index];
    const bool has_stream = steps_by_tick_.contains(step.ticket.queue);
    index_ = index;
    stream_ = has_stream ? ", " + stream_name(step.ticket.queue) : "";
    for (const size_t earlier : awaits_[index]) {
      if (has_stream) {
        line("RUNTIME(cudaStreamWaitEvent{}, event{});", stream_, earlier);
      } else if (waits_for_whole_queue(index, earlier)) {
        line("RUNTIME(cudaStreamSynchronize, {});", stream_name(transcript_.steps[earlier].ticket.queue));
      } else {
        line("RUNTIME(cudaEventSynchronize, event{});", earlier);
      }
    }
    std::visit(*this, step.action);
    if (awaited_.contains(index))
      line("const cudaEvent_t event{} = record({});", index, stream_name(step.ticket.queue));
    const bool writes =
        std::holds_alternative<Upload>(step.action) || std::holds_alternative<Fill>(step.action);
    if (writes && !has_stream && !steps_by_tick_.empty()) line("RUNTIME(cudaStreamSynchronize, nullptr);");
  }

  void write_free(size_t buffer) { line("RUNTIME(cudaFree, {});", text_.name_of(buffer)); }
  /// A buffer is made just before its first use.
  void allocate(size_t index) {
    if (!allocated_.insert(index).second) return;
    const Buffer& buffer = transcript_.buffers[index];
    if (buffer.module) {
      line("char* {} = variable(module{}, {});", text_.name_of(index), static_cast<uint32_t>(*buffer.module),
           string_literal(buffer.symbol));
    } else {
      line("char* {} = allocate({});", text_.name_of(index), buffer.size);
    }
    if (freed_.contains(index)) write_free(index);
  }
  void allocate_for(const Data& data) {
    for (const Relocation& relocation : data.relocations) allocate(relocation.to.buffer);
  }
  std::string rows(const Rows& rows) {
    allocate(rows.first.buffer);
    return text_.rows(rows);
  }
  std::string data(const Data& data) {
    allocate_for(data);
    return text_.data(data);
  }

  const Transcript& transcript_;
  const Slice& slice_;
  const std::set<size_t>& results_;
  DataText& text_;
  std::map<QueueId, std::map<uint64_t, size_t>> steps_by_tick_;
  std::set<std::pair<QueueId, size_t>> waits_;
  std::map<size_t, std::vector<size_t>> awaits_;
  std::set<size_t> awaited_;
  std::set<size_t> allocated_;
  std::set<size_t> freed_;
  size_t index_ = 0;
  std::string stream_;  ///< This is the last argument of the step that is being written.
  std::string code_;
};

}  // namespace

std::string steps_text(const Transcript& transcript, const Slice& slice, const std::set<size_t>& results,
                       DataText& text) {
  return StepWriter(transcript, slice, results, text).write();
}

}  // namespace warpfuzz
