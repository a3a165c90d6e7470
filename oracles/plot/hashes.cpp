#include "oracles/plot/hashes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace oracles::plot {
namespace {

static_assert(std::endian::native == std::endian::little, "both hashes read bytes as little-endian words");

using State = std::array<uint32_t, 16>;
using ChainingValue = std::array<uint32_t, 8>;
using Quartet = std::array<uint8_t, 4>;

/// Both hashes mix the columns of a 4 x 4 state, then its diagonals.
constexpr std::array<Quartet, 8> kQuartets = {{{0, 4, 8, 12},
                                               {1, 5, 9, 13},
                                               {2, 6, 10, 14},
                                               {3, 7, 11, 15},
                                               {0, 5, 10, 15},
                                               {1, 6, 11, 12},
                                               {2, 7, 8, 13},
                                               {3, 4, 9, 14}}};

void chacha_quarter_round(State& s, const Quartet& quartet) {
  const auto [a, b, c, d] = quartet;
  s[d] = std::rotl(s[d] ^ (s[a] += s[b]), 16);
  s[b] = std::rotl(s[b] ^ (s[c] += s[d]), 12);
  s[d] = std::rotl(s[d] ^ (s[a] += s[b]), 8);
  s[b] = std::rotl(s[b] ^ (s[c] += s[d]), 7);
}

constexpr size_t kBlockBytes = 64;
constexpr size_t kChunkBytes = 1024;
constexpr ChainingValue kInitialValue = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A,
                                         0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

constexpr uint32_t kChunkStart = 1;
constexpr uint32_t kChunkEnd = 2;
constexpr uint32_t kParent = 4;
constexpr uint32_t kRoot = 8;
constexpr uint32_t kKeyedHash = 16;
constexpr uint32_t kDeriveKeyContext = 32;
constexpr uint32_t kDeriveKeyMaterial = 64;

/// The order in which each round takes the message words.
constexpr auto kSchedule = [] {
  constexpr std::array<uint8_t, 16> kPermutation = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<std::array<uint8_t, 16>, 7> rounds = {{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}}};
  for (size_t round = 1; round < rounds.size(); ++round) {
    for (size_t i = 0; i < kPermutation.size(); ++i) rounds[round][i] = rounds[round - 1][kPermutation[i]];
  }
  return rounds;
}();

/// The input of one compression.
struct Node {
  ChainingValue chain;
  State block;
  uint64_t counter;
  uint32_t length;
  uint32_t flags;
};

State compress(const Node& node) {
  State s;
  std::ranges::copy(node.chain, s.begin());
  std::copy_n(kInitialValue.begin(), 4, s.begin() + 8);
  std::memcpy(&s[12], &node.counter, sizeof node.counter);
  s[14] = node.length;
  s[15] = node.flags;
  for (const auto& order : kSchedule) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kQuartets.size(); ++i) {
      const auto [a, b, c, d] = kQuartets[i];
      s[d] = std::rotr(s[d] ^ (s[a] += s[b] + node.block[order[2 * i]]), 16);
      s[b] = std::rotr(s[b] ^ (s[c] += s[d]), 12);
      s[d] = std::rotr(s[d] ^ (s[a] += s[b] + node.block[order[2 * i + 1]]), 8);
      s[b] = std::rotr(s[b] ^ (s[c] += s[d]), 7);
    }
  }
  for (size_t i = 0; i < node.chain.size(); ++i) {
    s[i] ^= s[i + 8];
    s[i + 8] ^= node.chain[i];
  }
  return s;
}

ChainingValue chaining_value(const Node& node) {
  ChainingValue value;
  std::copy_n(compress(node).begin(), value.size(), value.begin());
  return value;
}

/// The last block of a chunk, not yet compressed.
Node chunk_node(const ChainingValue& key, uint32_t mode, Bytes input, uint64_t chunk) {
  for (Node node = {key, {}, chunk, 0, mode | kChunkStart};;
       node = {chaining_value(node), {}, chunk, 0, mode}) {
    node.length = static_cast<uint32_t>(std::min(input.size(), kBlockBytes));
    std::copy_n(input.begin(), node.length, reinterpret_cast<uint8_t*>(node.block.data()));
    input = input.subspan(node.length);
    if (input.empty()) {
      node.flags |= kChunkEnd;
      return node;
    }
  }
}

/// The left subtree takes the largest power of two of chunks that leaves some input over.
Node tree_node(const ChainingValue& key, uint32_t mode, Bytes input, uint64_t first_chunk) {
  if (input.size() <= kChunkBytes) return chunk_node(key, mode, input, first_chunk);
  const size_t left_chunks = std::bit_floor((input.size() - 1) / kChunkBytes);
  const size_t left_bytes = left_chunks * kChunkBytes;
  const std::array children = {
      chaining_value(tree_node(key, mode, input.first(left_bytes), first_chunk)),
      chaining_value(tree_node(key, mode, input.subspan(left_bytes), first_chunk + left_chunks))};
  return {key, std::bit_cast<State>(children), 0, kBlockBytes, mode | kParent};
}

void hash(const ChainingValue& key, uint32_t mode, Bytes input, std::span<uint8_t> out) {
  Node root = tree_node(key, mode, input, 0);
  root.flags |= kRoot;
  for (size_t done = 0; done < out.size(); done += kBlockBytes, ++root.counter) {
    std::memcpy(&out[done], compress(root).data(), std::min(kBlockBytes, out.size() - done));
  }
}

ChainingValue key_words(std::span<const uint8_t, 32> key) {
  ChainingValue words;
  std::memcpy(words.data(), key.data(), key.size());
  return words;
}

}  // namespace

std::array<uint8_t, 64> chacha8(Bytes key, const std::array<uint8_t, 8>& iv, uint64_t counter) {
  State input;
  std::copy_n(key.size() == 16 ? "expand 16-byte k" : "expand 32-byte k", 16,
              reinterpret_cast<char*>(&input));
  std::memcpy(&input[4], key.first(16).data(), 16);
  std::memcpy(&input[8], key.last(16).data(), 16);
  std::memcpy(&input[12], &counter, sizeof counter);
  std::memcpy(&input[14], iv.data(), iv.size());

  State state = input;
  for (int round = 0; round < 8; round += 2) {
    for (const Quartet& quartet : kQuartets) chacha_quarter_round(state, quartet);
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += input[i];
  return std::bit_cast<std::array<uint8_t, 64>>(state);
}

void blake3(Bytes input, std::span<uint8_t> out) { hash(kInitialValue, 0, input, out); }

void blake3_keyed(std::span<const uint8_t, 32> key, Bytes input, std::span<uint8_t> out) {
  hash(key_words(key), kKeyedHash, input, out);
}

void blake3_derive_key(Bytes context, Bytes material, std::span<uint8_t> out) {
  std::array<uint8_t, 32> key;
  hash(kInitialValue, kDeriveKeyContext, context, key);
  hash(key_words(key), kDeriveKeyMaterial, material, out);
}

}  // namespace oracles::plot
