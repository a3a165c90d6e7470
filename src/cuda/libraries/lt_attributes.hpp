#pragma once

#include <map>

#include "cuda/libraries/library_call.hpp"

/// cuBLASLt's descriptors, each of which is a set of numbered attributes.
namespace warpfuzz::libraries {

// These have the numbers of the attributes that a product looks at.
enum class OfProduct : uint8_t {
  ComputeType = 0,
  ScaleType = 1,
  PointerMode = 2,
  TransposeA = 3,
  TransposeB = 4,
  Epilogue = 7,
  Bias = 8,
  BiasStride = 10,
  BiasType = 26,
};
enum class OfLayout : uint8_t { Type, Order, Rows, Columns, Leading, BatchCount, BatchStride };
enum class OfPreference : uint8_t { SearchMode };

struct AttributeRule {
  int number;
  size_t size;
  int64_t initial;
  /// An attribute has its name here if it changes a product's meaning in a way that is not implemented.
  const char* refused_as = nullptr;
};

class Attributes {
 public:
  explicit Attributes(std::span<const AttributeRule> rules);

  void set(const Context& context, int number, const void* value, size_t size);
  void get(const Context& context, int number, void* value, size_t size, size_t* written) const;
  /// Refuses the call if an attribute that is not implemented has been changed.
  void demand_implemented(const Context& context) const;

 protected:
  std::map<int, int64_t> values_;

 private:
  const AttributeRule& rule(const Context& context, int number) const;

  std::span<const AttributeRule> rules_;
};

std::span<const AttributeRule> rules_for(OfProduct);
std::span<const AttributeRule> rules_for(OfLayout);
std::span<const AttributeRule> rules_for(OfPreference);

template <class Name>
struct Descriptor : Attributes {
  Descriptor() : Attributes(rules_for(Name{})) {}

  int64_t& operator[](Name name) { return values_.at(static_cast<int>(name)); }
  int64_t operator[](Name name) const { return values_.at(static_cast<int>(name)); }
};

}  // namespace warpfuzz::libraries
