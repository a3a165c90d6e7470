#pragma once

#include <functional>
#include <string>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

#include "bignum/bignum.hpp"
#include "oracles/bignum.hpp"

namespace properties {

using oracles::bignum::Integer;
using Numbers = warpfuzz::DeviceBuffer<bignum::Word>;

/// One element of a batch. A generator fills the fields that its kernels take.
struct Operands {
  size_t bits;
  Integer a, b, m;
  Integer p, q, n, message, nonce, ciphertext;
};

using DrawOperands = Operands (*)(warpfuzz::Case&, size_t bits);

/// a.
Operands draw_one(warpfuzz::Case& c, size_t bits);
/// a and b, often related so that carries run far.
Operands draw_pair(warpfuzz::Case& c, size_t bits);
/// a, and a distance b that fits a word.
Operands draw_shift(warpfuzz::Case& c, size_t bits);
/// m, which is seldom even or 1, and a and b of any size.
Operands draw_modular(warpfuzz::Case& c, size_t bits);
/// The same with a below m.
Operands draw_reduced(warpfuzz::Case& c, size_t bits);
/// m, a base a, and an exponent b that is mostly short.
Operands draw_power(warpfuzz::Case& c, size_t bits);
/// A key p, q and n, and a message with its nonce and ciphertext.
Operands draw_paillier(warpfuzz::Case& c, size_t bits);

/// Exponentiation takes time cubic in the width, so its cases favour narrow numbers.
enum class Widths { Any, MostlyNarrow };

/// A drawn layout and batch. A large batch repeats a few drawn elements, which keeps its choices few.
/// Simplest: one number in one 32-bit lane.
class Inputs {
 public:
  Inputs(warpfuzz::Case& c, Widths widths, DrawOperands draw);

  const bignum::Batch& batch() const { return batch_; }
  /// Of one number.
  size_t words() const { return batch_.layout.bits() / 32; }

  Numbers upload(const char* name, Integer Operands::* field, size_t words_each) const;
  Numbers upload(const char* name, Integer Operands::* field) const { return upload(name, field, words()); }
  Numbers output(const char* name, size_t words_each) const {
    return {case_, name, batch_.count * words_each};
  }
  Numbers output(const char* name) const { return output(name, words()); }

  /// Compares each element's result with what `oracle` makes of its operands.
  void expect(const std::string& label, const Numbers& results,
              const std::function<Integer(const Operands&)>& oracle,
              warpfuzz::Place place = warpfuzz::Place::here()) const;

 private:
  warpfuzz::Case& case_;
  bignum::Batch batch_;
  std::vector<Operands> elements_;
};

}  // namespace properties
