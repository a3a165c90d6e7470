#include <cuda.h>
#include <fmt/core.h>

#include <array>
#include <cstring>

#include "cuda/runtime_api/api.hpp"
#include "device/modules/libraries.hpp"

namespace warpfuzz::runtime_api {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};

/// A launch's arguments may themselves launch kernels, so configurations nest.
struct ConfigurationStack {
  std::array<Configuration, 32> entries;
  size_t size;
};
thread_local constinit ConfigurationStack configurations = {};

Dim3 to_dim3(dim3 size) { return {size.x, size.y, size.z}; }

[[noreturn]] void reject_launch(Context& context, const Kernel* kernel, const LaunchShape& shape,
                                LaunchProblem problem) {
  // CUDA 13 no longer tells a bad configuration from other bad values.
  if (problem.code == Error::InvalidConfiguration && cuda_major() >= 13) problem.code = Error::InvalidValue;
  Finding finding{.kind = FindingKind::InvalidLaunch, .message = std::move(problem.message), .launch = shape};
  if (kernel != nullptr) {
    finding.kernel = kernel->info->name;
    finding.sites.push_back({.role = "kernel", .stack = {kernel->info->location}});
  }
  const std::string_view api = calling_thread().in_driver_call() ? context.api : "launch";
  context.platform.reporter().reject({api, context.call().stack}, std::move(finding), problem.code);
}

std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* buffer = nullptr;
  size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    require(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = required(static_cast<const size_t*>(extra[1]));
  }
  return {buffer, buffer == nullptr ? 0 : size};
}

std::vector<std::byte> parameters_of(Context& context, const Kernel& kernel, const LaunchShape& shape,
                                     KernelArguments arguments) {
  const KernelInfo& info = *kernel.info;
  if (arguments.extra != nullptr) {
    if (arguments.each != nullptr)
      reject_launch(context, &kernel, shape, {"the arguments are both in 'kernelParams' and in 'extra'"});
    const std::span<const std::byte> packed = packed_arguments(arguments.extra);
    // A card takes a buffer that is too short, and leaves the last parameters unset.
    if (packed.size() != info.parameter_bytes) {
      reject_launch(context, &kernel, shape,
                    {fmt::format("'extra' gives {} bytes of arguments, but the kernel takes {}",
                                 packed.size(), info.parameter_bytes),
                     Error::LaunchOutOfResources});
    }
    return {packed.begin(), packed.end()};
  }
  if (arguments.each == nullptr && !info.parameters.empty())
    reject_launch(context, &kernel, shape, {"the kernel has parameters, but the launch gives no arguments"});
  std::vector<std::byte> parameters(info.parameter_bytes);
  for (const KernelParameter& parameter : info.parameters)
    std::memcpy(parameters.data() + parameter.offset, *arguments.each++, parameter.size);
  return parameters;
}

/// The driver launches in the stream's context, whichever is current. Returns that context.
ContextHandle enter_context_of(Context& context, cudaStream_t stream) {
  ContextHandle owner = is_default_stream(stream) ? context.driver_contexts.current()
                                                  : context.driver_contexts.owner_of(stream);
  if (owner != nullptr) calling_thread().device = context.driver_contexts.at(owner).device;
  return owner;
}

/// Says why the kernel cannot run in the stream, if it cannot. Only the driver API gives a `launching`
/// context.
std::string stream_problem(Context& context, const Launch& work, cudaStream_t stream,
                           ContextHandle launching) {
  const Stream* target = context.streams.find(stream, work.device);
  if (target == nullptr) return "the stream has been destroyed, or was never created";
  if (target->device != work.device)
    return fmt::format("the stream belongs to device {}, but the current device is {}", target->device,
                       work.device);
  const Library* module = launching == nullptr ? nullptr : libraries().holding(work.host_stub);
  const bool is_foreign = module != nullptr && module->owner != nullptr && module->owner != launching;
  return is_foreign ? "the kernel's module was loaded in another context" : "";
}

cudaError_t launch(const void* host_stub, const Configuration& configuration, KernelArguments arguments,
                   const LaunchAttributes& attributes) {
  return launch_call("launch", [&](Context& context) {
    if (auto site = context.launch_sites.extract(std::this_thread::get_id()))
      context.stack = std::move(site.mapped());
    const auto& [grid, block, shared_bytes, stream] = configuration;
    const ScopeExit restore([before = calling_thread().device] { calling_thread().device = before; });
    ContextHandle launching = calling_thread().in_driver_call() ? enter_context_of(context, stream) : nullptr;
    Launch work = make_launch(context, host_stub, grid, block, arguments, shared_bytes, attributes);
    if (const std::string problem = stream_problem(context, work, stream, launching); !problem.empty())
      reject_launch(context, &kernel_of(context, host_stub), work.shape,
                    {problem, Error::InvalidResourceHandle});
    submit(context, stream, std::move(work));
  });
}

}  // namespace

Error not_a_kernel(const void* host_stub) {
  return static_cast<Error>(cuda_major() == 12 || host_stub == nullptr ? cudaErrorInvalidDeviceFunction
                                                                       : cudaErrorInvalidResourceHandle);
}

Kernel& kernel_of(Context& context, const void* host_stub) {
  Kernel* kernel = context.modules.kernel(host_stub, context.device());
  require(kernel != nullptr, not_a_kernel(host_stub));
  return *kernel;
}

/// Gives nothing if an attribute is not supported. Those that only affect speed are ignored.
std::optional<LaunchAttributes> attributes_of(const cudaLaunchConfig_t& config) {
  constexpr int kLaunchCompletionEvent = 12;
  constexpr int kUpdatableFromDevice = 13;
  constexpr int kLastKnown = 16;
  LaunchAttributes attributes;
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const auto id = static_cast<int>(attribute.id);
    const cudaLaunchAttributeValue& value = attribute.val;
    // The first word of that value is its switch.
    const bool is_updatable = id == kUpdatableFromDevice && value.cooperative != 0;
    if (id == cudaLaunchAttributeProgrammaticEvent || id == kLaunchCompletionEvent || is_updatable ||
        id > kLastKnown)
      return std::nullopt;
    if (id == cudaLaunchAttributeCooperative) attributes.cooperative = value.cooperative != 0;
    if (id == cudaLaunchAttributeProgrammaticStreamSerialization)
      attributes.is_programmatic = value.programmaticStreamSerializationAllowed != 0;
    const Dim3 cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (id == cudaLaunchAttributeClusterDimension && cluster != Dim3{0, 0, 0}) attributes.cluster = cluster;
  }
  return attributes;
}

Launch make_launch(Context& context, const void* host_stub, dim3 grid, dim3 block, KernelArguments arguments,
                   size_t shared_bytes, LaunchAttributes attributes) {
  LaunchShape shape = {to_dim3(grid), to_dim3(block), shared_bytes};
  const DeviceModel& model = context.platform.model();
  const Kernel* kernel = context.modules.kernel(host_stub, context.device());
  if (kernel == nullptr)
    reject_launch(context, kernel, shape,
                  {"the function is not a kernel, or its module has been unloaded", not_a_kernel(host_stub)});
  if (const ClusterRules& rules = kernel->info->clusters; rules.are_counted) {
    shape.grid = shape.grid * kernel->cluster_for(attributes).value_or(Dim3{});
    if (shape.block == Dim3{}) shape.block = kernel->info->required_block.value_or(shape.block);
  }
  context.platform.backend().count_registers(kernel->id, shape.block.volume());
  if (auto problem = find_launch_problem(model, *kernel, shape, attributes))
    reject_launch(context, kernel, shape, *problem);
  attributes.cluster = kernel->cluster_for(attributes);
  attributes.is_programmatic &= model.major >= 9;
  std::vector<std::byte> parameters = parameters_of(context, *kernel, shape, arguments);
  const uint64_t resident = uint64_t{model.multiprocessors} *
                            blocks_per_multiprocessor(model, *kernel, shape.block.volume(), shared_bytes);
  return {kernel->id, host_stub,       shape, std::move(parameters), std::max<uint64_t>(resident, 1),
          attributes, context.device()};
}

cudaError_t launch_with(const cudaLaunchConfig_t& config, const void* host_stub, KernelArguments arguments) {
  const std::optional<LaunchAttributes> attributes = attributes_of(config);
  if (!attributes)
    return refuse_call(
        "cudaLaunchKernelExC with a launch event, a node for the device to update or an unknown attribute");
  return launch(host_stub, {config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream},
                arguments, *attributes);
}

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  query_call("launch", [](Context& context) {
    context.launch_sites[std::this_thread::get_id()] = context.call().stack;
  });
  // An exception in a launch's arguments leaves its entry behind, so the oldest entries give way.
  configurations.entries[configurations.size++ % configurations.entries.size()] = {grid, block, shared_bytes,
                                                                                   stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  if (configurations.size == 0)
    return query_call("launch", [](Context&) { fail(cudaErrorMissingConfiguration); });
  const Configuration& top = configurations.entries[--configurations.size % configurations.entries.size()];
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(top.grid, top.block, top.shared_bytes, top.stream);
  return cudaSuccess;
}

/// A kernel's handle is the address of its host stub.
cudaError_t __cudaGetKernel(const void** handle, const void* host_stub) {
  *handle = host_stub;
  return cudaSuccess;
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* host_stub) {
  return device_call(__func__, [&](Context& context) {
    kernel_of(context, host_stub);
    required(handle) = static_cast<cudaKernel_t>(const_cast<void*>(host_stub));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* host_stub) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(handle), host_stub);
}

cudaError_t __cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernel(const void* host_stub, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch(host_stub, {grid, block, shared_bytes, stream}, {arguments}, {});
}

cudaError_t cudaLaunchCooperativeKernel(const void* host_stub, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return launch(host_stub, {grid, block, shared_bytes, stream}, {arguments}, {.cooperative = true});
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* host_stub, void** arguments) {
  if (config == nullptr) return device_call(__func__, [](Context&) { fail(cudaErrorInvalidValue); });
  return launch_with(*config, host_stub, {arguments});
}

}  // extern "C"

WARPFUZZ_PER_THREAD_TWIN(__cudaLaunchKernel_ptsz, __cudaLaunchKernel, 6)

}  // namespace warpfuzz::runtime_api
