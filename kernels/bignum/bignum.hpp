#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

/// Element-wise arithmetic on arrays of unsigned integers, each spread over 1 to 32 lanes of a warp. Pointers
/// are device pointers. A launcher only enqueues work on `stream`, and returns cudaErrorInvalidValue for a
/// layout that does not exist. Below, R is 2 to the power of the layout's bits.
namespace bignum {

/// An array holds its numbers end to end, each least significant word first, and is aligned to a digit.
using Word = uint32_t;

struct Layout {
  int digit_bits = 32;  ///< 32 or 64.
  int lanes = 1;        ///< 1, 2, 4, 8, 16 or 32; each holds one digit.

  int bits() const { return digit_bits * lanes; }
};

struct Batch {
  Layout layout;
  size_t count = 0;  ///< Numbers in each array.
  cudaStream_t stream = nullptr;
};

/// The results are modulo R; each carry or borrow is 0 or 1.
cudaError_t add(Batch batch, const Word* a, const Word* b, Word* sum, uint32_t* carry);
cudaError_t subtract(Batch batch, const Word* a, const Word* b, Word* difference, uint32_t* borrow);

/// The sign of a - b: -1, 0 or 1.
cudaError_t compare(Batch batch, const Word* a, const Word* b, int32_t* sign);

/// Any distance is allowed; bits that leave the number are lost.
cudaError_t shift_left(Batch batch, const Word* a, const uint32_t* distance, Word* out);
cudaError_t shift_right(Batch batch, const Word* a, const uint32_t* distance, Word* out);

/// a * b mod R.
cudaError_t mul_lo(Batch batch, const Word* a, const Word* b, Word* product);

/// The results are twice as wide as the operands.
cudaError_t mul_wide(Batch batch, const Word* a, const Word* b, Word* product);
cudaError_t sqr_wide(Batch batch, const Word* a, Word* square);

/// Dividing by zero gives the quotient R - 1 and the remainder a.
cudaError_t quo_rem(Batch batch, const Word* a, const Word* b, Word* quotient, Word* remainder);

// Montgomery arithmetic needs an odd modulus. The next five give 0 for an even one.

/// a * b / R mod m, for a < m: by a wide product and its reduction, and by interleaving the two.
cudaError_t montgomery_redc(Batch batch, const Word* a, const Word* b, const Word* m, Word* out);
cudaError_t montgomery_cios(Batch batch, const Word* a, const Word* b, const Word* m, Word* out);

/// a * b mod m.
cudaError_t mod_mul(Batch batch, const Word* a, const Word* b, const Word* m, Word* out);

/// base^exponent mod m, with 0^0 = 1. The fixed window's loop counts do not depend on the exponent.
cudaError_t mod_exp_sliding(Batch batch, const Word* base, const Word* exponent, const Word* m, Word* out);
cudaError_t mod_exp_fixed(Batch batch, const Word* base, const Word* exponent, const Word* m, Word* out);

// A Paillier key is n = p * q for distinct odd primes, with p^4 and q^4 below R. Each element has its own
// key.

/// (1 + message * n) * nonce^n mod n^2, for message < n.
cudaError_t paillier_encrypt(Batch batch, const Word* n, const Word* message, const Word* nonce,
                             Word* ciphertext);

/// The ciphertext must be coprime to n.
cudaError_t paillier_decrypt(Batch batch, const Word* p, const Word* q, const Word* ciphertext,
                             Word* message);

}  // namespace bignum
