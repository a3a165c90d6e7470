#include <stdexcept>

#include "oracles/tfhe/detail.hpp"

namespace warpfuzz::oracles::tfhe {
namespace {

Words negated(Words sample) {
  for (Torus& word : sample) word = -word;
  return sample;
}

/// a + b, with `constant` added to the body.
Words sum(Words a, const Words& b, Torus constant) {
  if (a.empty()) throw std::invalid_argument("the sample has no words");
  require_size("the second sample", b.size(), a.size());
  for (size_t i = 0; i < a.size(); ++i) a[i] += b[i];
  a.back() += constant;
  return a;
}

Words doubled(const Words& sample) { return sum(sample, sample, 0); }

Words refresh(const CloudKey& key, Gate gate, const Words& a, const Words& b) {
  return extract(blind_rotate(key, linear_combination(gate, a, b)));
}

}  // namespace

size_t input_count(Gate gate) {
  switch (gate) {
    case Gate::Not:
    case Gate::Copy: return 1;
    case Gate::Mux: return 3;
    default: return 2;
  }
}

Words linear_combination(Gate gate, const Words& a, const Words& b) {
  switch (gate) {
    case Gate::And: return sum(a, b, -kEighth);
    case Gate::Or: return sum(a, b, kEighth);
    case Gate::Xor: return doubled(sum(a, b, kEighth));
    case Gate::Nand: return negated(linear_combination(Gate::And, a, b));
    case Gate::Nor: return negated(linear_combination(Gate::Or, a, b));
    case Gate::Xnor: return negated(linear_combination(Gate::Xor, a, b));
    case Gate::AndNY: return linear_combination(Gate::And, negated(a), b);
    case Gate::AndYN: return linear_combination(Gate::And, a, negated(b));
    case Gate::OrNY: return linear_combination(Gate::Or, negated(a), b);
    case Gate::OrYN: return linear_combination(Gate::Or, a, negated(b));
    default: throw std::invalid_argument("the gate does not have two inputs");
  }
}

Words apply_gate(const CloudKey& key, Gate gate, const Words& a, const Words& b, const Words& c) {
  require_size("the sample", a.size(), key.parameters.lwe_dimension + 1);
  switch (gate) {
    case Gate::Copy: return a;
    case Gate::Not: return negated(a);
    case Gate::Mux:
      return key_switch(key, sum(refresh(key, Gate::And, a, b), refresh(key, Gate::AndNY, a, c), kEighth));
    default: return key_switch(key, refresh(key, gate, a, b));
  }
}

bool truth(Gate gate, bool a, bool b, bool c) {
  switch (gate) {
    case Gate::Nand: return !(a && b);
    case Gate::And: return a && b;
    case Gate::Or: return a || b;
    case Gate::Nor: return !(a || b);
    case Gate::Xor: return a != b;
    case Gate::Xnor: return a == b;
    case Gate::AndNY: return !a && b;
    case Gate::AndYN: return a && !b;
    case Gate::OrNY: return !a || b;
    case Gate::OrYN: return a || !b;
    case Gate::Mux: return a ? b : c;
    case Gate::Not: return !a;
    case Gate::Copy: return a;
  }
  throw std::invalid_argument("there is no such gate");
}

}  // namespace warpfuzz::oracles::tfhe
