#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace warpfuzz::emulator {

/// A back end that interprets PTX on the calling thread.
std::unique_ptr<Backend> make_emulator(BackendOptions options);

}  // namespace warpfuzz::emulator
