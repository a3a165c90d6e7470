#include "cuda/libraries/lt_attributes.hpp"

#include <fmt/core.h>

#include <cstring>

#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

constexpr auto kProductRules = std::to_array<AttributeRule>({
    {0, 4, 0},
    {1, 4, 0},
    {2, 4, 0},
    {3, 4, 0},
    {4, 4, 0},
    {5, 4, 0, "CUBLASLT_MATMUL_DESC_TRANSC"},
    {6, 4, 2, "CUBLASLT_MATMUL_DESC_FILL_MODE"},
    {7, 4, 1},
    {8, 8, 0},
    {10, 8, 0},
    {11, 8, 0, "CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER"},
    {12, 8, 0, "CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD"},
    {15, 4, 0},  // The multiprocessors to plan for.
    {17, 8, 0, "CUBLASLT_MATMUL_DESC_A_SCALE_POINTER"},
    {18, 8, 0, "CUBLASLT_MATMUL_DESC_B_SCALE_POINTER"},
    {19, 8, 0, "CUBLASLT_MATMUL_DESC_C_SCALE_POINTER"},
    {20, 8, 0, "CUBLASLT_MATMUL_DESC_D_SCALE_POINTER"},
    {21, 8, 0, "CUBLASLT_MATMUL_DESC_AMAX_D_POINTER"},
    {25, 1, 0},  // The leave to sum 8-bit floats less exactly.
    {26, 4, -1},
});

constexpr auto kLayoutRules = std::to_array<AttributeRule>({
    {0, 4, 0},
    {1, 4, 0},
    {2, 8, 0},
    {3, 8, 0},
    {4, 8, 0},
    {5, 4, 1},
    {6, 8, 0},
    {7, 8, 0, "CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET"},
    {8, 4, 0, "CUBLASLT_MATRIX_LAYOUT_BATCH_MODE"},
});

/// These only narrow the choice of an algorithm.
constexpr auto kPreferenceRules = std::to_array<AttributeRule>({{0, 4, 0},
                                                                {1, 8, 0},
                                                                {3, 4, 7},
                                                                {5, 4, 256},
                                                                {6, 4, 256},
                                                                {7, 4, 256},
                                                                {8, 4, 256},
                                                                {9, 4, 0},
                                                                {12, 8, -1}});

}  // namespace

std::span<const AttributeRule> rules_for(OfProduct) { return kProductRules; }
std::span<const AttributeRule> rules_for(OfLayout) { return kLayoutRules; }
std::span<const AttributeRule> rules_for(OfPreference) { return kPreferenceRules; }

Attributes::Attributes(std::span<const AttributeRule> rules) : rules_(rules) {
  for (const AttributeRule& each : rules) values_[each.number] = each.initial;
}

const AttributeRule& Attributes::rule(const Context& context, int number) const {
  for (const AttributeRule& each : rules_) {
    if (each.number == number) return each;
  }
  refuse_argument(context, fmt::format("the attribute {}", number));
}

// CUDA's hosts are little-endian, so an attribute's bytes are the first of its number.
void Attributes::set(const Context& context, int number, const void* value, size_t size) {
  demand(size == rule(context, number).size && value != nullptr);
  int64_t wide = 0;
  std::memcpy(&wide, value, size);
  values_[number] = size == sizeof(int32_t) ? static_cast<int32_t>(wide) : wide;
}

void Attributes::get(const Context& context, int number, void* value, size_t size, size_t* written) const {
  const size_t own_size = rule(context, number).size;
  demand(size == 0 ? written != nullptr : size == own_size && value != nullptr);
  if (size != 0) std::memcpy(value, &values_.at(number), size);
  if (written != nullptr) *written = own_size;
}

void Attributes::demand_implemented(const Context& context) const {
  for (const AttributeRule& each : rules_) {
    if (each.refused_as != nullptr && values_.at(each.number) != each.initial)
      refuse_argument(context, each.refused_as);
  }
}

#define WARPFUZZ_DESCRIPTOR(prefix, Kind)                                                             \
  extern "C" int prefix##Destroy(void* descriptor) {                                                  \
    return blas_setting(__func__, [&](Context& context) { destroy<Kind>(context, descriptor); });     \
  }                                                                                                   \
  extern "C" int prefix##SetAttribute(void* descriptor, int number, const void* value, size_t size) { \
    return blas_setting(__func__, [&](Context& context) {                                             \
      object<Kind>(context, descriptor).set(context, number, value, size);                            \
    });                                                                                               \
  }                                                                                                   \
  extern "C" int prefix##GetAttribute(void* descriptor, int number, void* value, size_t size,         \
                                      size_t* written) {                                              \
    return blas_setting(__func__, [&](Context& context) {                                             \
      object<Kind>(context, descriptor).get(context, number, value, size, written);                   \
    });                                                                                               \
  }

WARPFUZZ_DESCRIPTOR(cublasLtMatmulDesc, Descriptor<OfProduct>)
WARPFUZZ_DESCRIPTOR(cublasLtMatrixLayout, Descriptor<OfLayout>)
WARPFUZZ_DESCRIPTOR(cublasLtMatmulPreference, Descriptor<OfPreference>)

extern "C" int cublasLtMatmulDescCreate(void** descriptor, int compute_type, int scale_type) {
  return blas_setting(__func__, [&](Context&) {
    Descriptor<OfProduct> product;
    product[OfProduct::ComputeType] = compute_type;
    product[OfProduct::ScaleType] = scale_type;
    create(descriptor, std::move(product));
  });
}

extern "C" int cublasLtMatrixLayoutCreate(void** descriptor, int type, int64_t rows, int64_t columns,
                                          int64_t leading) {
  return blas_setting(__func__, [&](Context&) {
    Descriptor<OfLayout> layout;
    layout[OfLayout::Type] = type;
    layout[OfLayout::Rows] = rows;
    layout[OfLayout::Columns] = columns;
    layout[OfLayout::Leading] = leading;
    create(descriptor, std::move(layout));
  });
}

extern "C" int cublasLtMatmulPreferenceCreate(void** descriptor) {
  return blas_setting(__func__, [&](Context&) { create<Descriptor<OfPreference>>(descriptor); });
}

}  // namespace warpfuzz::libraries
