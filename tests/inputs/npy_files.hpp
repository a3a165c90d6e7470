#pragma once

#include <string>

namespace warpfuzz {

inline std::string npy(int version, const std::string& header, const std::string& data) {
  const std::string start =
      std::string("\x93NUMPY") + static_cast<char>(version) + '\0' + static_cast<char>(header.size());
  return start + std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

inline std::string npy_of(const std::string& type, const std::string& shape, const std::string& data) {
  return npy(1, "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + "), }\n", data);
}

}  // namespace warpfuzz
