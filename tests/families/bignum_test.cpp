#include "bignum/bignum.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "families/on_device.hpp"
#include "families/test_data.hpp"
#include "oracles/bignum.hpp"

namespace families {
namespace {

using bignum::Layout;
using bignum::Word;
using oracles::bignum::Integer;
using Integers = std::vector<Integer>;

std::vector<Layout> all_layouts() {
  std::vector<Layout> layouts;
  for (int lanes = 1; lanes <= 32; lanes *= 2) layouts.insert(layouts.end(), {{32, lanes}, {64, lanes}});
  return layouts;
}

std::vector<Word> packed(const Integers& numbers, Layout layout) {
  std::vector<Word> words;
  for (const Integer& number : numbers) oracles::bignum::append_words(number, layout.bits() / 32, words);
  return words;
}

/// Calls `launch(batch, operands..., out)`, whose results are `widths` times as wide as its operands.
template <class Launch, class... Operands>
Integers run(Layout layout, size_t widths, Launch launch, const Integers& first, const Operands&... rest) {
  const size_t words = widths * layout.bits() / 32;
  const DeviceArray<Word> out(first.size() * words);
  [&](const auto&... arrays) {
    EXPECT_EQ(launch({layout, first.size()}, arrays.data()..., out.data()), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }(DeviceArray<Word>(packed(first, layout)), DeviceArray<Word>(packed(rest, layout))...);

  const std::vector<Word> results = out.values();
  Integers numbers;
  for (size_t i = 0; i < first.size(); ++i) {
    numbers.push_back(oracles::bignum::from_words(std::span(results).subspan(i * words, words)));
  }
  return numbers;
}

/// Columns of known answers: `answer` is the result for `a`, `b` and, where there is one, the modulus `m`.
struct Table {
  Integers a, b, m, answer;

  void add(const Integer& x, const Integer& y, const Integer& modulus, const Integer& result) {
    a.push_back(x);
    b.push_back(y);
    m.push_back(modulus);
    answer.push_back(result);
  }

  /// The rows whose widest operand needs more than `above` bits and at most `up_to`.
  Table of_width(size_t above, size_t up_to) const {
    Table rows;
    for (size_t i = 0; i < a.size(); ++i) {
      const size_t bits = mpz_sizeinbase(std::max({a[i], b[i], m[i]}).get_mpz_t(), 2);
      if (above < bits && bits <= up_to) rows.add(a[i], b[i], m[i], answer[i]);
    }
    return rows;
  }
  Table fitting(Layout layout) const { return of_width(0, layout.bits()); }
  /// The rows for which `layout` is the narrowest with its digits.
  Table needing(Layout layout) const {
    return of_width(layout.lanes == 1 ? 0 : layout.bits() / 2, layout.bits());
  }
};

/// BoringSSL's test vectors: records of `Name = hex` lines with blank lines between them.
class BignumKnownAnswers : public test_data::Needed<OnDevice> {
 protected:
  using Record = std::map<std::string, Integer>;

  static std::vector<Record> read(const std::string& name) {
    std::ifstream file = test_data::open("bignum/" + name);
    std::vector<Record> records(1);
    for (std::string line; std::getline(file, line);) {
      const size_t equals = line.find(" = ");
      if (equals != std::string::npos) {
        records.back()[line.substr(0, equals)] = Integer(line.substr(equals + 3), 16);
      } else if (!records.back().empty()) {
        records.emplace_back();
      }
    }
    return records;
  }

  /// Without signs. `second` names the field of the second operand.
  static Table products(const std::string& answer, const std::string& second) {
    Table table;
    for (Record& r : read("product_tests.txt")) {
      if (r.contains(answer)) table.add(abs(r["A"]), abs(r[second]), 0, abs(r[answer]));
    }
    return table;
  }

  /// Those with an odd modulus. An operand that is negative or too wide for any layout is reduced first.
  static Table modular(const std::string& file, const std::string& answer, const std::string& second,
                       Table table = {}) {
    for (Record& r : read(file)) {
      if (!r.contains(answer) || r["M"] % 2 == 0) continue;
      const auto usable = [&](const Integer& x) -> Integer {
        return x >= 0 && (x >> 2048) == 0 ? x : (x % r["M"] + r["M"]) % r["M"];
      };
      table.add(usable(r["A"]), second == "E" ? r["E"] : usable(r[second]), r["M"], r[answer]);
    }
    return table;
  }
};

constexpr Layout kWidest = {64, 32};

TEST_F(BignumKnownAnswers, Products) {
  const Table all = products("Product", "B");
  EXPECT_EQ(all.fitting(kWidest).a.size(), 170);
  for (const Layout layout : all_layouts()) {
    Table rows = all.fitting(layout);
    EXPECT_EQ(run(layout, 2, bignum::mul_wide, rows.a, rows.b), rows.answer) << layout.bits();
    for (Integer& answer : rows.answer) answer = oracles::bignum::wrapped(answer, layout.bits());
    EXPECT_EQ(run(layout, 1, bignum::mul_lo, rows.a, rows.b), rows.answer) << layout.bits();
  }
}

TEST_F(BignumKnownAnswers, Squares) {
  const Table all = products("Square", "A");
  EXPECT_EQ(all.fitting(kWidest).a.size(), 56);
  for (const Layout layout : all_layouts()) {
    const Table rows = all.fitting(layout);
    EXPECT_EQ(run(layout, 2, bignum::sqr_wide, rows.a), rows.answer) << layout.bits();
  }
}

TEST_F(BignumKnownAnswers, ModularProducts) {
  const Table all =
      modular("mod_mul_tests.txt", "ModSquare", "A", modular("mod_mul_tests.txt", "ModMul", "B"));
  EXPECT_EQ(all.fitting(kWidest).a.size(), 235);
  for (const Layout layout : all_layouts()) {
    Table rows = all.fitting(layout);
    EXPECT_EQ(run(layout, 1, bignum::mod_mul, rows.a, rows.b, rows.m), rows.answer) << layout.bits();
    for (size_t i = 0; i < rows.a.size(); ++i) rows.a[i] = (rows.a[i] << layout.bits()) % rows.m[i];
    EXPECT_EQ(run(layout, 1, bignum::montgomery_redc, rows.a, rows.b, rows.m), rows.answer) << layout.bits();
    EXPECT_EQ(run(layout, 1, bignum::montgomery_cios, rows.a, rows.b, rows.m), rows.answer) << layout.bits();
  }
}

TEST_F(BignumKnownAnswers, Powers) {
  const Table all = modular("mod_exp_tests.txt", "ModExp", "E");
  EXPECT_EQ(all.fitting(kWidest).a.size(), 122);
  for (const Layout layout : all_layouts()) {
    const Table rows = all.needing(layout);
    EXPECT_EQ(run(layout, 1, bignum::mod_exp_sliding, rows.a, rows.b, rows.m), rows.answer) << layout.bits();
    EXPECT_EQ(run(layout, 1, bignum::mod_exp_fixed, rows.a, rows.b, rows.m), rows.answer) << layout.bits();
  }
}

using Bignum = OnDevice;

TEST_F(Bignum, PaillierRoundTripWithTheLargestKeyOfEachLayout) {
  for (const Layout layout : all_layouts()) {
    const size_t prime_bits = layout.bits() / 4;
    const Integer p =
        oracles::bignum::next_odd_prime((Integer(1) << prime_bits) - 20 * (prime_bits - 7), prime_bits);
    const Integer q = oracles::bignum::next_odd_prime(p - p / 4, prime_bits);
    const Integers messages = {p * q - 1, p};
    const Integers nonces = {p * q - 2, 2};
    const Integers ciphertexts =
        run(layout, 1, bignum::paillier_encrypt, Integers(2, p * q), messages, nonces);
    EXPECT_EQ(ciphertexts[0], oracles::bignum::paillier_encrypt(p * q, messages[0], nonces[0]));
    EXPECT_EQ(run(layout, 1, bignum::paillier_decrypt, Integers(2, p), Integers(2, q), ciphertexts),
              messages);
  }
}

TEST_F(Bignum, EdgesOfModularArithmetic) {
  const Integers bases = {0, 0, 5, 5, 5}, exponents = {0, 9, 0, 3, 3}, moduli = {7, 7, 1, 8, 0};
  for (const auto launch : {bignum::mod_exp_sliding, bignum::mod_exp_fixed}) {
    EXPECT_EQ(run({32, 2}, 1, launch, bases, exponents, moduli), (Integers{1, 0, 0, 0, 0}));
  }
}

TEST_F(Bignum, LayoutsThatDoNotExistAreRefused) {
  for (const Layout layout : {Layout{16, 1}, Layout{32, 0}, Layout{32, 3}, Layout{64, 64}}) {
    EXPECT_EQ(bignum::mul_lo({layout, 1}, nullptr, nullptr, nullptr), cudaErrorInvalidValue);
  }
}

}  // namespace
}  // namespace families
