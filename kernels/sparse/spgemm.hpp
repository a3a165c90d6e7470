#pragma once

#include "sparse/passes.hpp"
#include "sparse/sparse.hpp"

/// The product, put together from its passes.
namespace sparse {

/// A planted variant replaces one pass and shares the others.
template <class T>
struct Passes {
  decltype(&analyse_rows) analyse = analyse_rows;
  decltype(&count_rows) count = count_rows;
  decltype(&fill_rows<T>) fill = fill_rows<T>;
};

template <class T>
cudaError_t spgemm_with(const Passes<T>& passes, Matrix<T> a, Matrix<T> b, const Allocate<T>& allocate,
                        const Tuning& tuning);

}  // namespace sparse
