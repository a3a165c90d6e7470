#pragma once

#include "bignum/bignum.hpp"

/// A carry does not pass through a digit of all ones.
namespace bignum::dropped_carry {
cudaError_t add(Batch batch, const Word* a, const Word* b, Word* sum, uint32_t* carry);
}

/// Ballots and shuffles name the whole warp, though only one number's lanes take part.
namespace bignum::full_warp_mask {
cudaError_t mod_exp_sliding(Batch batch, const Word* base, const Word* exponent, const Word* m, Word* out);
}

/// The test for zero looks at the calling lane's digit and not at the number.
namespace bignum::digit_zero_test {
cudaError_t paillier_decrypt(Batch batch, const Word* p, const Word* q, const Word* ciphertext,
                             Word* message);
}
