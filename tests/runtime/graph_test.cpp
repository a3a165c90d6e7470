// Captures and graphs. As in api_test.cpp, the tests of `LikeHopper` expect what an H200 gives.
#include <array>
#include <fstream>
#include <functional>
#include <iterator>

#include "reports/scratch_folder.hpp"
#include "runtime/fixture.hpp"

// From CUDA 13 on, the functions for edges have a parameter for edge data.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using LikeHopper = RuntimeTest;

TEST_F(LikeHopper, CaptureCodes) {
  int* data = device_ints();
  cudaStream_t stream = new_stream(cudaStreamDefault);
  cudaStream_t side = new_stream();
  cudaEvent_t outside = event_after(side);
  const auto during_capture = [&](const std::function<cudaError_t()>& call) {
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    const cudaError_t error = call();
    cudaGraph_t graph = nullptr;
    return std::pair(error, cudaStreamEndCapture(stream, &graph));
  };
  const auto invalidated_by = [](cudaError_t error) {
    return std::pair(error, cudaErrorStreamCaptureInvalidated);
  };
  EXPECT_EQ(during_capture([&] { return cudaStreamSynchronize(stream); }),
            invalidated_by(cudaErrorStreamCaptureUnsupported));
  EXPECT_EQ(during_capture([&] { return cudaFree(data); }),
            invalidated_by(cudaErrorStreamCaptureUnsupported));
  EXPECT_EQ(during_capture([&] { return cudaMemsetAsync(data, 0, 4); }),
            invalidated_by(cudaErrorStreamCaptureImplicit));
  EXPECT_EQ(during_capture([&] { return cudaStreamWaitEvent(stream, outside); }),
            invalidated_by(cudaErrorStreamCaptureIsolation));
  EXPECT_EQ(during_capture([&] { return cudaEventQuery(event_after(stream)); }),
            invalidated_by(cudaErrorCapturedEvent));
  const auto fork = [&] {
    cudaStreamWaitEvent(side, event_after(stream));
    return cudaMemsetAsync(data, 0, 4, side);
  };
  EXPECT_EQ(during_capture(fork), std::pair(cudaSuccess, cudaErrorStreamCaptureUnjoined));
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
}

TEST_F(LikeHopper, ACapturedGraphRunsOnlyWhenLaunchedAndKeepsItsMemory) {
  int* result = device_ints();
  cudaStream_t stream = new_stream();
  void* scratch = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, kBytes, stream);
  kernels::fill(static_cast<int*>(scratch), kCount, 9, stream);
  kernels::copy(result, static_cast<int*>(scratch), kCount, stream);
  cudaFreeAsync(scratch, stream);
  kernels::add_atomically(result, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  cudaGraphDestroy(graph);
  EXPECT_EQ(download(result, 2), (Values{0, 0}));
  for (int round = 0; round < 2; ++round) EXPECT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(download(result, 2), (Values{10, 9}));
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(LikeHopper, ABuiltGraphFollowsItsEdgesAndTakesNewParameters) {
  int* data = device_ints();
  int count = 2;
  int value = 5;
  std::array<void*, 3> arguments = {static_cast<void*>(&data), &count, &value};
  const cudaKernelNodeParams launch = {const_cast<void*>(kernels::fill_kernel()), 1, 32, 0, arguments.data()};
  const cudaMemsetParams fill = {.dst = data, .value = 70000, .elementSize = 4, .width = 3, .height = 1};
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  std::array<cudaGraphNode_t, 2> nodes{};
  cudaGraphCreate(&graph, 0);
  ASSERT_EQ(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill), cudaSuccess);
  ASSERT_EQ(cudaGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &launch), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  value = 6;
  cudaGraphLaunch(executable, nullptr);
  EXPECT_EQ(download(data, 4), (Values{5, 5, 70000, 0}));
  EXPECT_EQ(cudaGraphExecKernelNodeSetParams(executable, nodes[1], &launch), cudaSuccess);
  cudaGraphLaunch(executable, nullptr);
  EXPECT_EQ(download(data, 4), (Values{6, 6, 70000, 0}));
  cudaGraphExecUpdateResultInfo update{};
  EXPECT_EQ(cudaGraphExecUpdate(executable, graph, &update), cudaSuccess);
  cudaGraphLaunch(executable, nullptr);
  EXPECT_EQ(download(data, 1), Values{5});
  cudaGraphDestroyNode(nodes[1]);
  EXPECT_EQ(cudaGraphExecUpdate(executable, graph, &update), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(update.result, cudaGraphExecUpdateErrorTopologyChanged);
}

/// A captured graph, in which `nodes[1]` fills what `nodes[0]` has set.
class Graph : public RuntimeTest {
 protected:
  Graph() {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(data, 0, kBytes, stream);
    kernels::fill(data, 2, 5, stream);
    cudaStreamEndCapture(stream, &graph);
    size_t count = nodes.size();
    EXPECT_EQ(cudaGraphGetNodes(graph, nodes.data(), &count), cudaSuccess);
  }

  cudaGraphExec_t launch() {
    cudaGraphExec_t executable = nullptr;
    cudaGraphInstantiateParams parameters = {.result_out = cudaGraphInstantiateError};
    EXPECT_EQ(cudaGraphInstantiateWithParams(&executable, graph, &parameters), cudaSuccess);
    EXPECT_EQ(parameters.result_out, cudaGraphInstantiateSuccess);
    cudaGraphLaunch(executable, nullptr);
    return executable;
  }

  int* data = device_ints();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  std::array<cudaGraphNode_t, 2> nodes{};
};

TEST_F(Graph, AKernelNodesParametersCanBeReadAndChanged) {
  cudaKernelNodeParams parameters = {};
  EXPECT_EQ(cudaGraphKernelNodeGetParams(nodes[0], &parameters), cudaErrorInvalidValue);
  ASSERT_EQ(cudaGraphKernelNodeGetParams(nodes[1], &parameters), cudaSuccess);
  EXPECT_EQ(parameters.func, kernels::fill_kernel());
  EXPECT_EQ(parameters.blockDim.x, 32U);
  int value = *static_cast<int*>(parameters.kernelParams[2]) + 1;
  parameters.kernelParams[2] = &value;
  EXPECT_EQ(cudaGraphKernelNodeSetParams(nodes[1], &parameters), cudaSuccess);
  launch();
  EXPECT_EQ(download(data, 3), (Values{6, 6, 0}));
}

TEST_F(Graph, ACooperativeNodeMustStillFitTheDeviceWithNewParameters) {
  cudaKernelNodeParams parameters = {};
  cudaGraphKernelNodeGetParams(nodes[1], &parameters);
  cudaGraph_t cooperative = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaLaunchCooperativeKernel(parameters.func, 1, 32, parameters.kernelParams, 0, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &cooperative), cudaSuccess);
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  cudaGraphGetNodes(cooperative, &node, &count);
  parameters.gridDim = 100'000;
  EXPECT_EQ(cudaGraphKernelNodeSetParams(node, &parameters), cudaErrorCooperativeLaunchTooLarge);
  EXPECT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_EQ(cudaGraphKernelNodeSetParams(nodes[1], &parameters), cudaSuccess);
}

TEST_F(Graph, EdgesCanBeListedAndRemoved) {
  std::array<cudaGraphNode_t, 2> from = nodes;
  std::array<cudaGraphNode_t, 2> to = nodes;
  size_t count = 2;
  EXPECT_EQ(cudaGraphGetEdges(graph, from.data(), to.data(), NO_EDGE_DATA & count), cudaSuccess);
  EXPECT_EQ(count, 1U);
  EXPECT_THAT(from, ElementsAre(nodes[0], nullptr));
  EXPECT_THAT(to, ElementsAre(nodes[1], nullptr));
  EXPECT_EQ(cudaGraphNodeGetDependencies(nodes[1], &from[1], NO_EDGE_DATA & count), cudaSuccess);
  EXPECT_EQ(cudaGraphNodeGetDependentNodes(nodes[0], &to[1], NO_EDGE_DATA & count), cudaSuccess);
  EXPECT_EQ(std::pair(from[1], to[1]), std::pair(nodes[0], nodes[1]));
  EXPECT_EQ(cudaGraphAddDependencies(graph, from.data(), to.data(), NO_EDGE_DATA 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGraphRemoveDependencies(graph, from.data(), to.data(), NO_EDGE_DATA 1), cudaSuccess);
  EXPECT_EQ(cudaGraphRemoveDependencies(graph, from.data(), to.data(), NO_EDGE_DATA 1),
            cudaErrorInvalidValue);
  launch();
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(Graph, NodesAllocateAndFree) {
  cudaMemAllocNodeParams memory = {
      .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice, 0}},
      .bytesize = 8};
  std::array<cudaGraphNode_t, 4> chain{};
  ASSERT_EQ(cudaGraphAddMemAllocNode(&chain[0], graph, &nodes[1], 1, &memory), cudaSuccess);
  cudaGraphAddMemcpyNode1D(&chain[1], graph, &chain[0], 1, memory.dptr, data, 8, cudaMemcpyDefault);
  cudaGraphAddMemcpyNode1D(&chain[2], graph, &chain[1], 1, data, memory.dptr, 8, cudaMemcpyDefault);
  EXPECT_EQ(cudaGraphMemcpyNodeSetParams1D(chain[2], data + 3, memory.dptr, 4, cudaMemcpyDefault),
            cudaSuccess);
  EXPECT_EQ(cudaGraphAddMemFreeNode(&chain[3], graph, &chain[2], 1, memory.dptr), cudaSuccess);
  cudaGraphExec_t executable = launch();
  EXPECT_EQ(download(data, 5), (Values{5, 5, 0, 5, 0}));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemset(memory.dptr, 0, 4);
  EXPECT_EQ(new_kinds(), Kinds{"use-after-free"});
}

TEST_F(Graph, ItsMemoryIsCountedUntilItIsFreed) {
  const auto bytes = [](cudaGraphMemAttributeType attribute) {
    uint64_t value = 1;
    EXPECT_EQ(cudaDeviceGetGraphMemAttribute(0, attribute, &value), cudaSuccess);
    return value;
  };
  cudaMemAllocNodeParams memory = {
      .poolProps = {.allocType = cudaMemAllocationTypePinned, .location = {cudaMemLocationTypeDevice, 0}},
      .bytesize = 24};
  cudaGraphNode_t node = nullptr;
  cudaGraphAddMemAllocNode(&node, graph, nullptr, 0, &memory);
  EXPECT_EQ(bytes(cudaGraphMemAttrUsedMemCurrent), 0U);
  cudaGraphExecDestroy(launch());
  cudaGraphDestroy(graph);
  EXPECT_EQ(bytes(cudaGraphMemAttrUsedMemCurrent), 24U);
  cudaDeviceSynchronize();
  cudaFree(memory.dptr);
  EXPECT_EQ(bytes(cudaGraphMemAttrReservedMemCurrent), 0U);
  EXPECT_EQ(bytes(cudaGraphMemAttrUsedMemHigh), 24U);
  uint64_t zero = 0;
  EXPECT_EQ(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero), cudaSuccess);
  EXPECT_EQ(bytes(cudaGraphMemAttrUsedMemHigh), 0U);
}

TEST_F(Graph, ANodeCanBeTurnedOff) {
  cudaGraphExec_t executable = launch();
  unsigned enabled = 1;
  cudaGraphNodeSetEnabled(executable, nodes[1], 0);
  EXPECT_EQ(cudaGraphNodeGetEnabled(executable, nodes[1], &enabled), cudaSuccess);
  EXPECT_EQ(enabled, 0U);
  cudaGraphLaunch(executable, nullptr);
  EXPECT_EQ(download(data, 1), Values{0});
}

TEST_F(Graph, IsDrawnInTheDotLanguage) {
  const warpfuzz::ScratchFolder folder;
  ASSERT_EQ(cudaGraphDebugDotPrint(graph, (folder / "a.dot").c_str(), 0), cudaSuccess);
  std::ifstream file(folder / "a.dot");
  EXPECT_THAT(
      std::string(std::istreambuf_iterator<char>(file), {}),
      testing::AllOf(HasSubstr("kernels::fill_values"), HasSubstr("cudaMemsetAsync"), HasSubstr(" -> ")));
  EXPECT_EQ(cudaGraphDebugDotPrint(graph, (folder / "absent/a.dot").c_str(), 0), cudaErrorOperatingSystem);
}

}  // namespace
