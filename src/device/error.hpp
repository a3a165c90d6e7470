#pragma once

namespace warpfuzz::device {

/// These have the numbers of `cudaError_t`. A GPU's driver may give others.
enum class Error : int {  // NOLINT(performance-enum-size)
  Success = 0,
  InvalidValue = 1,
  MemoryAllocation = 2,
  InitializationError = 3,
  CudartUnloading = 4,
  InvalidConfiguration = 9,
  InvalidSymbol = 13,
  InvalidDevice = 101,
  InvalidKernelImage = 200,
  DeviceUninitialized = 201,  ///< The driver calls it an invalid context.
  FileNotFound = 301,
  InvalidResourceHandle = 400,
  IllegalState = 401,
  SymbolNotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  LaunchTimeout = 702,
  ContextIsDestroyed = 709,
  Assert = 710,
  HostMemoryAlreadyRegistered = 712,
  MisalignedAddress = 716,
  LaunchFailure = 719,
  CooperativeLaunchTooLarge = 720,
  NotPermitted = 800,
  NotSupported = 801,
  StreamCaptureUnsupported = 900,
  StreamCaptureInvalidated = 901,
  StreamCaptureMerge = 902,
  StreamCaptureUnmatched = 903,
  StreamCaptureUnjoined = 904,
  StreamCaptureIsolation = 905,
  StreamCaptureImplicit = 906,
  CapturedEvent = 907,
  StreamCaptureWrongThread = 908,
  InvalidClusterSize = 912,
  Unknown = 999,
};

/// Ends the current CUDA call with an error code. It never leaves the core.
struct ApiError {
  Error code;
};

inline void require(bool condition, Error code = Error::InvalidValue) {
  if (!condition) throw ApiError{code};
}

/// Gives what a pointer argument points to. Null is an invalid value.
template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace warpfuzz::device
