#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

/// What the properties of several families have in common.
namespace properties {

using Body = std::function<void(warpfuzz::Case&)>;

/// For a target whose result must not depend on the device.
inline std::vector<std::string> every_device_model() {
  return {"h100", "gtx750ti", "gtx980",  "p100", "gtx1080", "v100",   "t4",
          "a100", "rtx3090",  "rtx4090", "h200", "b200",    "rtx5090"};
}

/// Draws which of the two runs.
inline Body in_either_type(Body in_float, Body in_double) {
  return [in_float = std::move(in_float), in_double = std::move(in_double)](warpfuzz::Case& c) {
    (c.alternative("type", {"float", "double"}) == 0 ? in_float : in_double)(c);
  };
}

}  // namespace properties
