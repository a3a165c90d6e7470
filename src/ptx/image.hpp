#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Code that a program hands to the driver at run time.
namespace warpfuzz::ptx {

/// Fat binaries that are to be linked together. Each has PTX.
using Units = std::vector<std::string>;

/// Gives the PTX that a cubin was made from, or nothing.
using PtxSource = std::function<std::string(std::string_view cubin)>;

/// Reads PTX text, a fat binary, nvcc's wrapper of one, a cubin, or what `pack_units` wrote. It gives no unit
/// for anything else, and throws a `Refusal` for an image that is damaged or has no PTX. Without a `size`,
/// the image must be whole and in memory, where it may hold pointers.
Units read_units(const char* image, std::optional<size_t> size, int architecture, const PtxSource& source);

/// Stands for the cubin that a linker would make.
std::string pack_units(const Units& units);

/// Keeps each kernel that has no launch bounds of its own to so many registers.
void cap_registers(Units& units, int architecture, uint32_t registers);

/// Holds units in the form that `__cudaRegisterFatBinary` is given.
class Image {
 public:
  struct Wrapper {
    uint32_t magic;
    uint32_t version;
    const char* image;
    const char* const* linked_images;
  };

  explicit Image(Units units);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  const Units& units() const { return units_; }
  const void* wrapper() const { return &wrapper_; }

 private:
  Units units_;
  std::vector<const char*> list_;
  Wrapper wrapper_;
};

/// Whether the wrapper holds what was put together here, which NVIDIA's driver cannot load as it is.
bool is_home_made(const void* wrapper);

}  // namespace warpfuzz::ptx
