#include "runtime/fixture.hpp"

#include <utility>

RuntimeTest::~RuntimeTest() { warpfuzz::device::configure({}); }

void RuntimeTest::use_device(std::string_view model, warpfuzz::CheckSet checks, int gpus) {
  warpfuzz::device::configure(
      {.backend = {
           .model = warpfuzz::device::device_model_named(model),
           .devices = gpus,
           .checks = checks,
           .on_finding = [this](warpfuzz::Finding finding) { unread_.push_back(std::move(finding)); },
           .on_tolerated = [this](const warpfuzz::Finding& finding) { tolerated.push_back(finding.label); },
           .on_printf = [this](std::string_view text) { output += text; }},
       .on_refusal = [this](const std::string& message) { refusals.push_back(message); }});
}

RuntimeTest::Kinds RuntimeTest::new_kinds() {
  findings = std::exchange(unread_, {});
  Kinds kinds;
  for (const warpfuzz::Finding& finding : findings) kinds.push_back(name_of(finding.kind));
  return kinds;
}

int* RuntimeTest::device_ints(size_t count) {
  void* data = nullptr;
  EXPECT_EQ(cudaMalloc(&data, count * sizeof(int)), cudaSuccess);
  EXPECT_EQ(cudaMemset(data, 0, count * sizeof(int)), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
  return static_cast<int*>(data);
}

int* RuntimeTest::pinned_ints(size_t count) {
  void* data = nullptr;
  EXPECT_EQ(cudaMallocHost(&data, count * sizeof(int)), cudaSuccess);
  return static_cast<int*>(data);
}

int* RuntimeTest::managed_ints(size_t count, unsigned flags) {
  void* data = nullptr;
  EXPECT_EQ(cudaMallocManaged(&data, count * sizeof(int), flags), cudaSuccess);
  return static_cast<int*>(data);
}

RuntimeTest::Values RuntimeTest::download(const int* data, size_t count) {
  Values values(count);
  EXPECT_EQ(cudaMemcpy(values.data(), data, count * sizeof(int), cudaMemcpyDeviceToHost), cudaSuccess);
  return values;
}

cudaStream_t RuntimeTest::new_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
  return stream;
}

cudaEvent_t RuntimeTest::event_after(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  EXPECT_EQ(cudaEventCreate(&event), cudaSuccess);
  EXPECT_EQ(cudaEventRecord(event, stream), cudaSuccess);
  return event;
}

void RuntimeTest::launch_captured(cudaStream_t stream, int times, const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < times; ++round) EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
}

warpfuzz::CheckSet checks_with(warpfuzz::FindingKind kind, bool on) {
  warpfuzz::CheckSet checks;
  checks.set(kind, on);
  return checks;
}
