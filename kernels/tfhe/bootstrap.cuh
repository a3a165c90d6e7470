#pragma once

#include "tfhe/launch.cuh"
#include "tfhe/ntt.cuh"

/// The stages of a bootstrap, each run by a whole block. Those that transform need two teams: team 0 holds
/// the mask of a ring sample, and team 1 its body.
namespace TFHE_NAMESPACE {

constexpr Torus kEighth = 1U << 29;
constexpr int kMaxBootstrapThreads = 2 * kMaxRingDegree / kValuesPerThread;

/// Shared memory holds the teams' two polynomials, the accumulator and an extracted sample.
inline BlockShape two_teams(int degree) {
  return {2 * degree / kValuesPerThread, 2 * degree * sizeof(Field) + (3 * degree + 1) * sizeof(Torus)};
}
__device__ inline Torus* shared_accumulator(int degree) {
  return reinterpret_cast<Torus*>(shared_memory() + 2 * degree);
}
__device__ inline Torus* shared_extracted(int degree) { return shared_accumulator(degree) + 2 * degree; }

__device__ inline uint32_t digit_of(Torus word, Digits digits, int level) {
  return word << (level * digits.bits) >> (32 - digits.bits);
}

/// Splits words into digits in [-base / 2, base / 2), by adding half the base to every digit at once.
class Gadget {
 public:
  __device__ explicit Gadget(Digits digits) : digits_(digits) {
#pragma unroll 1
    for (int level = 0; level < digits.count; ++level) offset_ |= 1U << 31 >> (level * digits.bits);
  }

  __device__ int levels() const { return digits_.count; }
  __device__ int32_t digit(Torus word, int level) const {
    return static_cast<int32_t>(digit_of(word + offset_, digits_, level)) - (1 << (digits_.bits - 1));
  }

 private:
  Digits digits_;
  Torus offset_ = 0;
};

/// The external product. `words` is this thread's part of a ring sample, and `tgsw` is transformed.
__device__ inline void multiply_by_tgsw(const Team& team, const Gadget& gadget, const Field* tgsw,
                                        Torus (&words)[kValuesPerThread]) {
  const int row_size = 2 * team.degree();
  Field sums[kValuesPerThread] = {};
  for (int level = 0; level < gadget.levels(); ++level) {
    for (int i = 0; i < kValuesPerThread; ++i) team.value(i) = from_signed(gadget.digit(words[i], level));
    team.forward();
    const Field* mask_row = tgsw + level * row_size + team.index() * team.degree();
    const Field* body_row = mask_row + gadget.levels() * row_size;
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) {
      sums[i] = add(sums[i], multiply(team.value_of(0, i), mask_row[team.position(i)]));
      sums[i] = add(sums[i], multiply(team.value_of(1, i), body_row[team.position(i)]));
    }
    __syncthreads();
  }
  for (int i = 0; i < kValuesPerThread; ++i) team.value(i) = sums[i];
  team.inverse();
  for (int i = 0; i < kValuesPerThread; ++i) words[i] = to_torus(team.value(i));
}

/// The nearest multiple of 1 / 2N, as a number in [0, 2N).
__device__ inline int to_exponent(Torus word, int degree) {
  const int dropped = 31 - log2_of(degree);
  return (word + (1U << (dropped - 1))) >> dropped;
}

/// Coefficient `at` of a polynomial, continued to all integers by X^N = -1.
__device__ inline Torus coefficient(const Torus* polynomial, int at, int degree) {
  const Torus word = polynomial[at & (degree - 1)];
  return at & degree ? -word : word;
}

/// Leaves its result in the shared accumulator, after a barrier. `sample[i]` is a word of an LWE sample.
template <class Sample>
__device__ void rotate_blindly(const Context& context, const Sample& sample) {
  const Team team(context);
  const Gadget gadget(context.parameters.gadget);
  const int degree = team.degree(), dimension = context.parameters.lwe_dimension;
  Torus* const own = shared_accumulator(degree) + team.index() * degree;

  const int start = to_exponent(sample[dimension], degree);
  const Torus amplitude = team.index() * kEighth;
  for (int i = 0; i < kValuesPerThread; ++i) {
    own[team.position(i)] = (team.position(i) + start) & degree ? -amplitude : amplitude;
  }
  __syncthreads();

  const size_t tgsw_size = 4 * gadget.levels() * degree;
  for (int round = 0; round < dimension; ++round) {
    const int exponent = to_exponent(sample[round], degree);
    Torus words[kValuesPerThread];
    for (int i = 0; i < kValuesPerThread; ++i) {
      words[i] = coefficient(own, team.position(i) - exponent, degree) - own[team.position(i)];
    }
    multiply_by_tgsw(team, gadget, context.bootstrapping_key + round * tgsw_size, words);
    for (int i = 0; i < kValuesPerThread; ++i) own[team.position(i)] += words[i];
    __syncthreads();
  }
}

/// Word `at`, from 0 to N, of the LWE sample that holds a ring sample's constant term.
__device__ inline Torus extracted_word(const Torus* ring_sample, int at, int degree) {
  return at == degree ? ring_sample[degree] : coefficient(ring_sample, -at, degree);
}

/// A thread for each word of the result.
__device__ inline void switch_key(const Context& context, const Torus* extracted, Torus* sample) {
  const Digits digits = context.parameters.key_switch;
  const int degree = context.parameters.ring_degree, dimension = context.parameters.lwe_dimension;
  const Torus rounding = uint64_t{1} << 31 >> (digits.count * digits.bits);
  const uint32_t rows_per_digit = (1U << digits.bits) - 1;
  for (int word = threadIdx.x; word <= dimension; word += blockDim.x) {
    Torus sum = word == dimension ? extracted[degree] : 0;
    for (int level = 0; level < digits.count; ++level) {
#pragma unroll 8
      for (int i = 0; i < degree; ++i) {
        const uint32_t digit = digit_of(extracted[i] + rounding, digits, level);
        // A zero digit loads a row too, so that no branch keeps the loads from overlapping.
        const size_t row = (i * digits.count + level) * rows_per_digit + max(digit, 1U) - 1;
        sum -= min(digit, 1U) * context.key_switching_key[row * (dimension + 1) + word];
      }
    }
    sample[word] = sum;
  }
}

}  // namespace TFHE_NAMESPACE
