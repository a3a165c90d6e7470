#pragma once

#include <set>
#include <vector>

#include "tfhe/circuit.hpp"

namespace tfhe {

/// A batch of independent gates on one stream.
struct Launch {
  size_t stream;
  std::vector<Gate> gates;
  std::set<size_t> after;           ///< Earlier launches on other streams that must end first.
  std::vector<uint32_t> uploads;    ///< Inputs that are not yet on the device.
  std::vector<uint32_t> downloads;  ///< Outputs that no later launch overwrites.
};

/// The launches in the order in which to enqueue them. The circuit must be valid.
std::vector<Launch> schedule(const Circuit& circuit, size_t wire_count);

}  // namespace tfhe
