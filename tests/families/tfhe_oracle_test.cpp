#include <gmock/gmock.h>

#include <cstdio>
#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include "families/test_data.hpp"
#include "oracles/tfhe/detail.hpp"
#include "oracles/tfhe/spectrum.hpp"
#include "warpfuzz/oracles/tfhe.hpp"

namespace warpfuzz::oracles::tfhe {
namespace {

using ::oracles::tfhe::spectrum;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Parameters kTiny = {4, 64, {3, 8}, {4, 4}, 0x1p-18, 0x1p-28};

TEST(TfheOracle, ProductsEqualTheSchoolbookOnes) {
  std::mt19937 random(1);
  for (size_t degree = 1; degree <= 1024; degree *= 2) {
    Words a(degree), b(degree), expected(degree);
    for (Torus& word : a) word = random();
    for (Torus& word : b) word = random();
    for (size_t i = 0; i < degree; ++i) {
      for (size_t j = 0; j < degree; ++j)
        expected[(i + j) % degree] += (i + j < degree ? a[i] : -a[i]) * b[j];
    }
    EXPECT_EQ(negacyclic_product(a, b), expected) << degree;
  }
}

TEST(TfheOracle, TheSpectrumOfXListsTheRootsInBitReversedOrder) {
  // Modulo this prime the root's power of order 8 is 2^24, and 2^96 is -1.
  constexpr uint64_t kPrime = 0xffffffff00000001;
  const uint64_t psi = uint64_t{1} << 24, cube = (uint64_t{1} << 40) - 256;
  const std::vector<uint64_t> x = {0, 1, 0, 0};
  EXPECT_THAT(spectrum(x, kPrime, 0xa70dc47e4cbdf43f), ElementsAre(psi, kPrime - psi, cube, kPrime - cube));
}

TEST(TfheOracle, NoiseHasItsDeviationAndStaysWithinItsBound) {
  const SecretKey secret = make_secret_key(kTiny, 1);
  constexpr int kSamples = 2000;
  double squares = 0;
  for (int seed = 0; seed < kSamples; ++seed) {
    const Torus error = phase(secret.lwe, encrypt(kTiny, secret, true, seed)) - 0x20000000;
    const double deviations = static_cast<int32_t>(error) * 0x1p-32 / kTiny.lwe_noise;
    EXPECT_LT(std::abs(deviations), 3.5);
    squares += deviations * deviations;
  }
  EXPECT_NEAR(squares / kSamples, 1, 0.1);
}

TEST(TfheOracle, EveryGateFollowsItsTruthTableUnderGeneratedKeys) {
  ASSERT_TRUE(always_decrypts(kTiny));
  const SecretKey secret = make_secret_key(kTiny, 2);
  const CloudKey key = make_cloud_key(kTiny, secret, 2);
  // Bit a + 2b + 4c is the output.
  const std::vector<unsigned> tables = {0x77, 0x88, 0xee, 0x11, 0x66, 0x99, 0x44,
                                        0x22, 0xdd, 0xbb, 0xd8, 0x55, 0xaa};
  for (size_t kind = 0; kind < tables.size(); ++kind) {
    for (unsigned row = 0; row < 8; ++row) {
      const auto input = [&](unsigned bit) { return encrypt(kTiny, secret, row & bit, 8 * row + bit); };
      const auto gate = static_cast<Gate>(kind);
      const bool expected = tables[kind] >> row & 1;
      EXPECT_EQ(truth(gate, row & 1, row & 2, row & 4), expected) << kind << ", row " << row;
      EXPECT_EQ(decrypt(secret, apply_gate(key, gate, input(1), input(2), input(4))), expected) << kind;
    }
  }
}

TEST(TfheOracle, EachSourceOfErrorCanSpoilTheGuarantee) {
  EXPECT_FALSE(always_decrypts({32, 64, {4, 8}, {8, 4}, 0, 0}));
  EXPECT_FALSE(always_decrypts({4, 64, {1, 12}, {8, 4}, 0, 0}));
  EXPECT_FALSE(always_decrypts({4, 64, {4, 8}, {2, 4}, 0, 0}));
  EXPECT_FALSE(always_decrypts({4, 64, {4, 8}, {8, 4}, 0x1p-14, 0}));
  EXPECT_FALSE(always_decrypts({4, 64, {4, 8}, {8, 4}, 0, 0x1p-24}));
  EXPECT_TRUE(always_decrypts({30, 64, {4, 8}, {8, 4}, 0, 0}));
}

TEST(TfheOracle, CircuitsRunAsIfInOrderOnAnyNumberOfThreads) {
  const SecretKey secret = make_secret_key(kTiny, 3);
  const CloudKey key = make_cloud_key(kTiny, secret, 3);
  const std::vector<bool> bits = {true, false, false, true, true, false};
  std::vector<Words> wires(bits.size());
  for (size_t i = 0; i < bits.size(); ++i) wires[i] = encrypt(kTiny, secret, bits[i], i);

  std::mt19937 random(3);
  std::vector<Step> steps(60);
  std::vector<Words> expected = wires;
  for (Step& step : steps) {
    step = {static_cast<Gate>(random() % 13), random() % 6, {random() % 6, random() % 6, random() % 6}};
    const auto [a, b, c] = step.inputs;
    expected[step.output] = apply_gate(key, step.gate, expected[a], expected[b], expected[c]);
  }
  EXPECT_EQ(evaluate(key, steps, wires), expected);
  EXPECT_EQ(evaluate(key, steps, wires, 4), expected);
  const std::vector<bool> plain = evaluate(steps, bits);
  for (size_t i = 0; i < bits.size(); ++i) EXPECT_EQ(decrypt(secret, expected[i]), plain[i]) << i;
}

TEST(TfheOracle, BadInputIsNamed) {
  const auto says = [](const char* text) { return ThrowsMessage<std::invalid_argument>(HasSubstr(text)); };
  const CloudKey key = make_cloud_key(kTiny, make_secret_key(kTiny, 1), 1);
  EXPECT_THAT([] { make_secret_key({.ring_degree = 48}, 1); }, says("ring degree 48"));
  EXPECT_THAT([] { make_secret_key({.gadget = {3, 11}}, 1); }, says("3 digits of 11 bits"));
  EXPECT_THAT([] { make_secret_key({.lwe_noise = -1}, 1); }, says("noise -1"));
  EXPECT_THAT([] { encrypt(kTiny, {}, true, 1); }, says("LWE key has 0 words, not 4"));
  EXPECT_THAT([&] { apply_gate(key, Gate::And, Words(5)); }, says("second sample has 0 words, not 5"));
  EXPECT_THAT([] { blind_rotate({kTiny}, Words(5)); }, says("bootstrapping key has 0 words"));
  EXPECT_THAT([] { evaluate({{Gate::Mux, 0, {0, 1, 2}}}, {true, true}); }, says("wire 2, but there are 2"));
}

using Line = std::vector<std::string>;
/// The values after each tag.
using Record = std::map<std::string, Line>;

Words words_of(const Line& values, size_t first = 0) {
  Words words;
  for (size_t i = first; i < values.size(); ++i) words.push_back(std::stoul(values[i], nullptr, 16));
  return words;
}

/// Known answers from the TFHE library, at n = 8 and otherwise the default parameters.
class TfheVectors : public families::test_data::Needed<> {
 protected:
  /// gzip passes plain files through.
  static std::string text_of(const std::string& name) {
    // NOLINTNEXTLINE(bugprone-command-processor): the shell expands the folder inside quotes.
    FILE* pipe = popen(("gzip -dcf <\"$WARPFUZZ_TEST_DATA/tfhe/" + name + "\"").c_str(), "r");
    if (pipe == nullptr) throw std::runtime_error("cannot start gzip");
    std::string text, block(4096, '\0');
    while (const size_t size = std::fread(block.data(), 1, block.size(), pipe)) text.append(block, 0, size);
    if (pclose(pipe) != 0) throw std::runtime_error("cannot read " + name);
    return text;
  }

  static std::vector<Line> lines_of(const std::string& name) {
    std::istringstream text(text_of(name));
    std::vector<Line> lines;
    for (std::string line; std::getline(text, line);) {
      std::istringstream values(line);
      lines.emplace_back(std::istream_iterator<std::string>(values), std::istream_iterator<std::string>());
    }
    return lines;
  }

  static std::vector<Record> records_of(const std::string& name, size_t count) {
    std::vector<Record> records(1);
    for (const Line& line : lines_of(name)) {
      if (line.empty()) {
        records.emplace_back();
      } else {
        records.back()[line[0]].assign(line.begin() + 1, line.end());
      }
    }
    if (records.back().empty()) records.pop_back();
    EXPECT_EQ(records.size(), count) << name;
    return records;
  }

  static CloudKey cloud_key() {
    CloudKey key = {{.lwe_dimension = 8}};
    for (const Line& line : lines_of("bootstrapping_key.txt.gz")) {
      for (const Torus word : words_of(line, 4)) key.bootstrapping.push_back(word);
    }
    for (const Line& line : lines_of("keyswitch_key.txt.gz")) {
      for (size_t at = 0; at < line.at(0).size(); at += 8) {
        key.key_switching.push_back(std::stoul(line[0].substr(at, 8), nullptr, 16));
      }
    }
    return key;
  }
};

TEST_F(TfheVectors, Decomposition) {
  const std::vector<Line> lines = lines_of("decomposition.txt");
  EXPECT_EQ(lines.size(), 192U);
  for (const Line& line : lines) {
    std::vector<int32_t> digits;
    for (size_t i = 3; i < line.size(); ++i) digits.push_back(std::stoi(line[i]));
    EXPECT_EQ(decompose(words_of({line.at(2)}), {std::stoi(line[0]), std::stoi(line[1])}), digits) << line[2];
  }
}

TEST_F(TfheVectors, ModSwitch) {
  const std::vector<Line> lines = lines_of("modswitch.txt");
  EXPECT_EQ(lines.size(), 32U);
  for (const Line& line : lines) EXPECT_EQ(mod_switch(words_of(line).at(0), 1024), std::stoul(line.at(1)));
}

TEST_F(TfheVectors, BlindRotationAndKeySwitch) {
  const CloudKey key = cloud_key();
  for (const Record& record : records_of("blind_rotate.txt.gz", 4)) {
    EXPECT_EQ(extract(blind_rotate(key, words_of(record.at("in")))), words_of(record.at("extracted")));
  }
  for (const Record& record : records_of("keyswitch.txt.gz", 7)) {
    EXPECT_EQ(key_switch(key, words_of(record.at("in"))), words_of(record.at("out")));
  }
}

TEST_F(TfheVectors, Gates) {
  const std::map<std::string, Gate> gates = {
      {"NAND", Gate::Nand}, {"AND", Gate::And},   {"OR", Gate::Or},       {"NOR", Gate::Nor},
      {"XOR", Gate::Xor},   {"XNOR", Gate::Xnor}, {"ANDNY", Gate::AndNY}, {"ANDYN", Gate::AndYN},
      {"ORNY", Gate::OrNY}, {"ORYN", Gate::OrYN}, {"MUX", Gate::Mux},     {"NOT", Gate::Not}};
  const CloudKey key = cloud_key();
  const SecretKey secret = {words_of(records_of("secret_keys.txt", 1).at(0).at("lwe_key"))};
  for (Record& record : records_of("gates.txt", 90)) {
    SCOPED_TRACE(record["gate"].at(0) + " of " + testing::PrintToString(record["bits"]));
    const Gate gate = gates.at(record["gate"].at(0));
    const Words a = words_of(record["in0"]), b = words_of(record["in1"]), c = words_of(record["in2"]);
    if (input_count(gate) == 2) {
      EXPECT_EQ(linear_combination(gate, a, b), words_of(record["linear"]));
    }
    const Words out = apply_gate(key, gate, a, b, c);
    EXPECT_EQ(out, words_of(record["exact_out"]));
    EXPECT_EQ(Words{phase(secret.lwe, out)}, words_of(record["exact_phase"]));
    EXPECT_EQ(Words{decrypt(secret, out)}, words_of(record["exact_bit"]));

    Words bits = words_of(record["bits"]);
    bits.resize(3);
    EXPECT_EQ(Words{truth(gate, bits[0], bits[1], bits[2])}, words_of(record["exact_bit"]));
    // The library's floating-point FFT draws the noise afresh, so only the phases are near.
    const Torus distance = phase(secret.lwe, out) - words_of(record["fft_phase"]).at(0);
    EXPECT_LT(std::abs(static_cast<int32_t>(distance)), 1 << 26);
  }
}

}  // namespace
}  // namespace warpfuzz::oracles::tfhe
