#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "warpfuzz/case.hpp"
#include "warpfuzz/detail/halves.hpp"
#include "warpfuzz/dimensions.hpp"
#include "warpfuzz/huge.hpp"

namespace warpfuzz {

/// Ends the case unless `status`, a `cudaError_t`, is success. That is a `crash` unless an earlier finding
/// explains it; running out of device memory skips the case.
void require_cuda(Case& c, int status, std::string_view what);

namespace detail {

struct ElementType {
  size_t size;
  bool is_number;  ///< Only numbers go into the digest, since other types may hold padding or pointers.
};

template <typename T>
inline constexpr ElementType kElementType = {sizeof(T), std::is_arithmetic_v<T> || kIsHalf<T>};

/// Which elements of a download nothing had written.
struct UnsetElements {
  Case* owner = nullptr;
  std::string name;
  MatrixShape shape;
  Place place;
  std::vector<bool> flags;  ///< It has a flag for each element, or is empty if all were written.

  void report_if_unset(size_t index) const;
  void report_any() const;
};

/// Which elements of a download are known, after a launch that has left out blocks. Only those are kept.
struct KnownElements {
  struct Run {
    size_t first;
    size_t count;
    size_t position;  ///< Its first element is kept here.
  };

  Case* owner = nullptr;  ///< It is null if every element is known.
  std::vector<Run> runs;
  size_t count = 0;

  /// Gives the first known element from `index` on, or `SIZE_MAX`.
  size_t next(size_t index) const;
  // These two end the case as skipped if an element that they ask for is unknown.
  size_t position_of(size_t index) const;
  void require_all() const;
};

/// A named device allocation that holds rows of elements.
class DeviceRows {
 public:
  DeviceRows(Case& c, std::string_view name, const MatrixShape& shape, ElementType type);
  DeviceRows(DeviceRows&& other) noexcept;
  DeviceRows& operator=(DeviceRows&&) = delete;
  ~DeviceRows();

  void* data() const { return data_; }
  const MatrixShape& shape() const { return shape_; }
  void upload(const void* packed, size_t count);
  void upload_repeating(const void* period, size_t period_count, size_t count);
  KnownElements known_elements() const;
  UnsetElements download(void* packed, const KnownElements& known, Place place) const;

 private:
  Case* case_;
  std::string name_;
  MatrixShape shape_;
  ElementType type_;
  void* data_ = nullptr;
};

}  // namespace detail

/// Downloaded elements. Reading one that nothing had written is an `uninitialized-read`.
template <typename T>
class Output {
 public:
  Output(const detail::DeviceRows& rows, Place place)
      : known_(rows.known_elements()),
        values_(known_.count),
        unset_(rows.download(values_.data(), known_, place)) {}

  size_t size() const { return shape().size(); }
  /// Gives the first element from `index` on that is known, or `SIZE_MAX`. All are, unless a launch has left
  /// out blocks. Reading one that is not skips the case.
  size_t next_known(size_t index) const { return known_.owner == nullptr ? index : known_.next(index); }
  const MatrixShape& shape() const { return unset_.shape; }
  const T& operator[](size_t index) const {
    if (!unset_.flags.empty()) unset_.report_if_unset(index);
    return values_.at(known_.owner == nullptr ? index : known_.position_of(index));
  }
  /// Counts as reading every element.
  const std::vector<T>& values() const& {
    known_.require_all();
    unset_.report_any();
    return values_;
  }
  std::vector<T> values() && {
    known_.require_all();
    unset_.report_any();
    return std::move(values_);
  }

 private:
  detail::KnownElements known_;
  std::vector<T> values_;
  detail::UnsetElements unset_;
};

/// A strided matrix in device memory, called `name` in findings. On the host it is packed, row by row. Only
/// its rows are copied, so a huge stride costs nothing, and the padding stays unwritten. It must not outlive
/// the case.
template <typename T>
class DeviceMatrix {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// Allocates a matrix whose elements are unwritten, as for a kernel's output.
  DeviceMatrix(Case& c, std::string_view name, const MatrixShape& shape)
      : rows_(c, name, shape, detail::kElementType<T>) {}
  DeviceMatrix(Case& c, std::string_view name, const MatrixShape& shape, const std::vector<T>& packed)
      : DeviceMatrix(c, name, shape) {
    upload(packed);
  }

  /// However large it is, this costs no memory if the rows have no padding.
  template <typename Same, typename = std::enable_if_t<std::is_same_v<Same, T>>>
  DeviceMatrix(Case& c, std::string_view name, const MatrixShape& shape, const Pattern<Same>& packed)
      : DeviceMatrix(c, name, shape) {
    rows_.upload_repeating(packed.period.data(), packed.period.size(), packed.size());
  }

  /// Returns the device pointer, which is null if there are no elements.
  T* data() const { return static_cast<T*>(rows_.data()); }
  const MatrixShape& shape() const { return rows_.shape(); }
  size_t size() const { return shape().size(); }

  /// Replaces the contents. `packed` must have `size()` elements.
  void upload(const std::vector<T>& packed) { rows_.upload(packed.data(), packed.size()); }
  /// Waits as `cudaMemcpy` does. Ends the case if a kernel has failed.
  Output<T> download(Place place = Place::here()) const { return Output<T>(rows_, place); }

 private:
  detail::DeviceRows rows_;
};

/// An array in device memory: a matrix of one row.
template <typename T>
class DeviceBuffer : public DeviceMatrix<T> {
 public:
  /// Allocates an array whose elements are unwritten, as for a kernel's output.
  DeviceBuffer(Case& c, std::string_view name, size_t count)
      : DeviceMatrix<T>(c, name, {1, static_cast<int64_t>(count), static_cast<int64_t>(count)}) {}
  DeviceBuffer(Case& c, std::string_view name, const std::vector<T>& values)
      : DeviceBuffer(c, name, values.size()) {
    this->upload(values);
  }
  template <typename Same, typename = std::enable_if_t<std::is_same_v<Same, T>>>
  DeviceBuffer(Case& c, std::string_view name, const Pattern<Same>& values)
      : DeviceMatrix<T>(
            c, name, {1, static_cast<int64_t>(values.size()), static_cast<int64_t>(values.size())}, values) {}
  /// Without this constructor, `{0}` would be a count and not a value.
  DeviceBuffer(Case& c, std::string_view name, std::initializer_list<T> values)
      : DeviceBuffer(c, name, std::vector<T>(values)) {}
};

}  // namespace warpfuzz
