#include "formats/formats.hpp"

#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <set>
#include <sstream>

#include "inputs/npy_files.hpp"
#include "inputs/samples.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Literal::Kind;
using Element = Literal::Element;

/// The message, or "accepted".
std::string refusal_of(const std::string& bytes, const std::string& name) {
  try {
    read_literal(bytes, name);
    return "accepted";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

Literal matrix_market(const std::string& rest) {
  return read_literal("%%MatrixMarket matrix " + rest, "a.mtx");
}

/// `fields` is a row of expected.tsv, from its `rows` column on.
void expect_as_listed(const Literal& matrix, std::istream& fields) {
  int64_t rows = 0, cols = 0, lines = 0, stored = 0, nonzero = 0, empty_rows = 0;
  double sum = 0, imaginary = 0, magnitudes = 0, weighted = 0;
  fields >> rows >> cols >> lines >> stored >> nonzero >> empty_rows >> sum >> imaginary >> magnitudes >>
      weighted;
  const double tolerance = 1e-12 * magnitudes * static_cast<double>(rows + 2 * cols);
  std::set<uint32_t> used_rows;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    const auto [row, col] = position_of(matrix, i);
    const auto value = static_cast<double>(matrix.values[i]);
    used_rows.insert(row);
    nonzero -= value != 0 ? 1 : 0;
    sum -= value;
    magnitudes -= std::abs(value);
    weighted -= (row + 1 + 2 * (col + 1)) * value;
  }
  EXPECT_EQ(std::pair(matrix.rows, matrix.cols), std::pair(rows, cols));
  // A dense matrix stores the diagonal that a skew-symmetric file leaves out.
  EXPECT_EQ(std::ssize(matrix.values), matrix.kind == Kind::Dense ? rows * cols : stored);
  EXPECT_EQ(nonzero, 0);
  EXPECT_EQ(rows - std::ssize(used_rows), empty_rows);
  for (const double difference : {sum, magnitudes, weighted}) EXPECT_NEAR(difference, 0, tolerance);
}

TEST(MatrixMarket, ReadsPublishedFilesAsListed) {
  const char* data = std::getenv("WARPFUZZ_TEST_DATA");
  if (data == nullptr || *data == '\0')
    GTEST_SKIP() << "set WARPFUZZ_TEST_DATA to the folder that holds matrix-market/";
  const std::string folder = data + "/matrix-market/"s;
  const std::string table = read_file(folder + "expected.tsv");
  const std::vector<std::string_view> lines = split_lines(table);
  ASSERT_GT(lines.size(), 20);
  for (size_t i = 1; i < lines.size(); ++i) {
    std::istringstream fields{std::string(lines[i])};
    std::string file, format, field, symmetry;
    fields >> file >> format >> field >> symmetry;
    SCOPED_TRACE(file);
    const std::string bytes = read_file(folder + file);
    if (field == "complex") {
      EXPECT_THAT(refusal_of(bytes, file), HasSubstr(file + ":1: complex matrices are not"));
    } else {
      expect_as_listed(read_literal(bytes, file), fields);
    }
  }
}

TEST(MatrixMarket, UnfoldsEachSymmetry) {
  EXPECT_THAT(matrix_market("array real general\n2 3\n1\n2\n3\n4\n5\n6").values,
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(matrix_market("array integer symmetric\n2 2\n1\n2\n3").values, ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(matrix_market("array real skew-symmetric\n2 2\n5").values, ElementsAre(0, -5, 5, 0));
  const auto filled = [](const std::string& rest) {
    return to_dense(matrix_market("coordinate " + rest)).values;
  };
  EXPECT_THAT(filled("real hermitian\n2 2 2\n2 1 7\n2 2 1"), ElementsAre(0, 7, 7, 1));
  EXPECT_THAT(filled("integer skew-symmetric\n2 2 1\n1 2 7"), ElementsAre(0, 7, -7, 0));
  EXPECT_THAT(filled("pattern general\n2 2 3\n2 2\n1 2\n2 2"), ElementsAre(0, 1, 0, 2));
}

TEST(MatrixMarket, IgnoresHowTheTextWasSaved) {
  const Literal plain = matrix_market("coordinate real general\n2 3 2\n1 3 150\n2 1 -0.25\n");
  for (const char* text :
       {"\xef\xbb\xbf%%MatrixMarket matrix coordinate real general\r\n2 3 2\r\n1 3 150\r\n2 1 -0.25\r\n",
        "%%MatrixMarket matrix coordinate real\u00a0general\r2 3 2\r1 3 150\r2 1\u00a0-0.25",
        "\n% first\n  %%MATRIXMARKET Matrix COORDINATE Real General\n\n%\n2\t3  2 % sizes\n"
        "2 1 -.25E0\n% between\n\n 1 3 +1.5D+02 \n\n% last"}) {
    EXPECT_TRUE(read_literal(text, "unnamed") == plain) << text;
  }
}

TEST(MatrixMarket, NamesTheLineOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"coordinate real general\n2 2 2\n1 1 1\n", "3: the file ends after 1 of the 2 entries"},
      {"coordinate real general\n2 2 60000000\n1 1 1\n", "3: the file ends after 1 of the 60000000"},
      {"array real general\n2000000000 2000000000\n1\n", "2: 4000000000000000000 values are over the limit"},
      {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "4: there are more entries than the 1"},
      {"coordinate real general\n%\n\n2 2 1\n3 1 1\n", "5: the row is '3', outside 1 to 2"},
      {"coordinate real general\r\n2 2 1\r\n1 0 1\r\n", "3: the column is '0', outside 1 to 2"},
      {"coordinate real general\n2 2 1\n1.5 1 1\n", "3: the row is '1.5', not a whole number"},
      {"coordinate real general\n2 2 1\n1 1\n", "3: the line ends before its value"},
      {"coordinate real general\n2 2 1\n1 1 1,5\n", "3: the value is '1,5'"},
      {"coordinate real general\n2 2 1\n1 1 1e999\n", "3: the value is '1e999', not a number that fits"},
      {"coordinate real general\n2 2 1\n1 1 \x1b[m\n", "3: the value is '\\x1b[m'"},
      {"coordinate integer general\n2 2 1\n1 1 0.5\n", "3: the value is '0.5', not an integer"},
      {"coordinate pattern general\n2 2 1\n1 1 4\n", "3: '4' is more than the banner allows"},
      {"coordinate real general\n-2 2 0\n", "2: the number of rows is '-2'"},
      {"coordinate real general\n4294967297 2 0\n", "2: the number of rows is '4294967297'"},
      {"coordinate real general\n", "1: the file ends before its line of sizes"},
      {"coordinate real symmetric\n2 3 0\n", "2: a matrix with a symmetry must be square"},
      {"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "4: there are entries on both sides"},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "3: a skew-symmetric matrix has only zeros"},
      {"coordinate complex general\n1 1 0\n", "1: complex matrices are not supported"},
      {"array pattern general\n1 1\n", "1: an array cannot be a pattern"},
      {"coordinate real\n1 1 0\n", "1: the banner has no symmetry"}};
  for (const auto& [rest, message] : mistakes)
    EXPECT_THAT(refusal_of("%%MatrixMarket matrix " + rest, "a.mtx"), HasSubstr("a.mtx:" + message));
  EXPECT_THAT(refusal_of("2 2 0\n%%MatrixMarket", "a.mtx"),
              HasSubstr("a.mtx:1: '2' comes before any banner"));
  EXPECT_THAT(refusal_of("\xff\xfe%\0"s, "a.mtx"), HasSubstr("UTF-16"));
}

TEST(MatrixMarket, NeedsNoBannerForCoordinates) {
  for (const auto& [field, rest] : {std::pair("integer", "2 2 2\n1 2 9007199254740993\n2 1 -4"),
                                    {"real", "% made by hand\r\n2 2 2\r\n1 2 3\r\n2 1 4.0\r\n"},
                                    {"real", "2 2 1\n2 2 -0"},
                                    {"pattern", "# a graph\n2 2 2\n1 2\n2 1"},
                                    {"integer", "2 3 1\n1 3 5"}}) {
    EXPECT_TRUE(read_literal(rest, "a.mtx") == matrix_market("coordinate "s + field + " general\n" + rest))
        << rest;
  }
}

TEST(MatrixMarket, TakesABannerAfterAnyLengthOfComments) {
  const std::string text = std::string(5000, '%') + "\n%%MatrixMarket matrix array real general\n1 1\n7";
  EXPECT_THAT(read_literal(text, "a.mtx").values, ElementsAre(7));
}

TEST(MatrixMarket, GuessesNothingThatOnlyABannerCouldSay) {
  const std::vector<std::pair<std::string, std::string>> unclear = {
      {"2 2 2\n1 1 5\n2 1 6", "start the file with '%%MatrixMarket matrix coordinate integer symmetric'"},
      {"2 2 1\n1 2", "start the file with '%%MatrixMarket matrix coordinate pattern symmetric'"},
      {"2 2\n1\n2\n3\n4", "a.mtx:1: the line ends before its number of entries. With no banner"},
      {"2 2 2\n0 1 5\n1 0 6", "a.mtx:2: the row is '0', outside 1 to 2. With no banner"},
      {"1 1 5\n1 2 6\n2 1 7", "a.mtx:2: the column is '2', outside 1 to 1. With no banner"},
      {"2 2 1\n1 1 5 6", "a.mtx:2: '6' is more than is expected"},
      {"2 2 2\n1 2\n2 1 6", "a.mtx:3: '6' is more than is expected"},
      {"2 2 2\n1 2 5\n2 1", "a.mtx:3: the line ends before its value"},
      {"2 2 3\n1 2 5\n2 1 6", "a.mtx:3: the file ends after 2 of the 3 entries"}};
  for (const auto& [text, message] : unclear) EXPECT_THAT(refusal_of(text, "a.mtx"), HasSubstr(message));
}

TEST(MatrixMarket, ReadsNothingPastTheEndOfItsText) {
  const std::string_view text = "%%MatrixMarket matrix array integer general\n1 1\ninf";
  const std::vector<char> unterminated(text.begin(), text.end());
  EXPECT_THAT([&] { read_literal({unterminated.data(), unterminated.size()}, "a"); },
              testing::ThrowsMessage<Refusal>(HasSubstr("a:3: the value is 'inf', not an integer")));
}

TEST(MatrixMarket, AnIntegerHasNoNegativeZero) {
  EXPECT_FALSE(std::signbit(matrix_market("array integer general\n1 1\n-0.").values.at(0)));
}

TEST(MatrixMarket, SpendsNothingOnEmptyRows) {
  const Literal tall = matrix_market("coordinate real general\n2000000000 2000000000 1\n1999999999 7 1\n");
  EXPECT_LT(encode_literal(tall).size(), 100);
  EXPECT_EQ(tall.positions.at(0).row, 1999999998);
  EXPECT_EQ(matrix_market("array real general\n0 2000000000\n").cols, 2000000000);
}

TEST(Npy, ReadsEachVersionAndOrder) {
  for (const int version : {1, 2, 3}) {
    const Literal matrix = read_npy(
        npy(version, R"({"shape":(2L,3L),"fortran_order":True,"descr":"|u1"})", "\1\2\3\4\5\6"), "a");
    EXPECT_EQ(matrix.rows, 2);
    EXPECT_THAT(matrix.values, ElementsAre(1, 3, 5, 2, 4, 6));
  }
  EXPECT_EQ(summary_of(read_npy(npy_of("|i1", "3,", "abc"), "a")), "a vector of 3 values");
  EXPECT_EQ(summary_of(read_npy(npy_of("|i1", "0, 5", ""), "a")), "a dense 0 x 5 matrix");
}

TEST(Npy, DropsAxesOfSizeOneUntilAMatrixIsLeft) {
  for (const char* shape : {"1, 2, 3", "2, 1, 3", "2, 3, 1", "1, 1, 2, 3"}) {
    const Literal matrix = read_npy(
        npy(1, "{'descr': '|u1', 'fortran_order': True, 'shape': ("s + shape + ")}", "\1\2\3\4\5\6"), "a");
    EXPECT_EQ(matrix.rows, 2) << shape;
    EXPECT_THAT(matrix.values, ElementsAre(1, 3, 5, 2, 4, 6)) << shape;
  }
  EXPECT_EQ(summary_of(read_npy(npy_of("|u1", "1, 1, 3", "abc"), "a")), "a dense 1 x 3 matrix");
  EXPECT_THAT(refusal_of(npy_of("|u1", "2, 1, 2, 2", "abcdefgh"), "a"),
              HasSubstr("a: the array is 2 x 1 x 2 x 2, which is no matrix"));
}

TEST(Npy, ReadsEachTypeInEitherByteOrder) {
  const std::vector<std::tuple<std::string, std::string, long double>> big_endian = {
      {"f2", "\xc1\x00"s, -2.5},
      {"f2", "\x00\x01"s, 0x1p-24},
      {"f2", "\x7c\x00"s, HUGE_VALL},
      {"f4", "\x3f\xc0\0\0"s, 1.5},
      {"f8", "\xc0\x04\0\0\0\0\0\0"s, -2.5},
      {"i1", "\xfe", -2},
      {"i2", "\xfe\xff", -257},
      {"i4", "\x80\0\0\x01"s, -2147483647},
      {"i8", "\x80\0\0\0\0\0\0\x01"s, -INT64_MAX},
      {"u2", "\xfe\xff", 0xfeff},
      {"u4", "\x80\0\0\x01"s, 0x80000001},
      {"u8", "\xff\xff\xff\xff\xff\xff\xff\xfe", UINT64_MAX - 1},
      {"b1", "\x01", 1}};
  for (const auto& [type, bytes, value] : big_endian) {
    EXPECT_EQ(read_npy(npy_of(">" + type, "", bytes), "a").values.at(0), value) << type;
    EXPECT_EQ(read_npy(npy_of("<" + type, "", {bytes.rbegin(), bytes.rend()}), "a").values.at(0), value)
        << type;
  }
}

TEST(Npy, NamesWhatItCannotRead) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {npy_of("<c8", "1,", "12345678"), "complex arrays are not supported"},
      {npy_of("|O", "1,", ""), "the type '|O' is no float or integer"},
      {npy_of("|u1", "-1,", ""), "whole numbers from 0"},
      {npy_of("<f8", "2000000000, 2000000000", "a"), "cut short: its header claims 2000000000 x 2000000000"},
      {npy_of("|u1", "1,", "ab"), "goes on after its data"},
      {npy(1, "{'descr': [('a', '<f4')]}", ""), "records"},
      {npy(4, "{}", ""), "format version 4"},
      {"1 2 3 4 5 6 7", "does not start as a .npy file does"}};
  for (const auto& [bytes, message] : mistakes)
    EXPECT_THAT(refusal_of(bytes, "a.npy"), testing::AllOf(HasSubstr("a.npy: byte "), HasSubstr(message)));
}

/// 2 x 3, with 1.5 at (0, 2) and -2 at (1, 0). The padding is not zeros.
std::string sample_hicsr() {
  std::string bytes = "Hi\001Compsdgarbage";
  for (const char field : std::string{4, 0, 4, 0, 4, 2, 3, 2}) bytes += field + std::string(7, '\0');
  bytes += "\0\0\x80\x3f\0pad"s + "\0\0\xc0\x3f\0\0\0\xc0"s;
  for (const char index : std::string{2, 0, 0, 1, 2}) bytes += index + std::string(3, '\0');
  return bytes;
}

TEST(Hicsr, HasTheLayoutOfTheOriginal) {
  Literal matrix = read_literal(sample_hicsr(), "a");
  EXPECT_THAT(to_dense(matrix).values, ElementsAre(0, 0, 1.5, -2, 0, 0));
  EXPECT_EQ(write_hicsr(matrix), sample_hicsr().replace(9, 7, 7, '\0').replace(85, 3, 3, '\0'));
  matrix.element = Element::Double;
  EXPECT_EQ(write_hicsr(matrix).size(), 132);
}

TEST(Hicsr, NamesTheByteOfAMistake) {
  const auto with_byte = [](size_t at, char value) {
    return refusal_of(sample_hicsr().replace(at, 1, 1, value), "a");
  };
  EXPECT_THAT(with_byte(16, 2), HasSubstr("a: byte 16: values have 2 bytes"));
  EXPECT_THAT(with_byte(59, 0x40), HasSubstr("a: byte 116: the file is cut short"));
  EXPECT_THAT(with_byte(63, 1), HasSubstr("a: byte 56: "));
  EXPECT_THAT(with_byte(79, 0x20), HasSubstr("a: byte 116: the file is cut short"));
  EXPECT_THAT(with_byte(96, 3), HasSubstr("a: byte 96: row 0 has the column index 3"));
  EXPECT_THAT(with_byte(104, 1), HasSubstr("a: byte 104: row offset 0 is 1"));
  EXPECT_THAT(with_byte(108, 9), HasSubstr("a: byte 108: row offset 1 is 9"));
  EXPECT_THAT(with_byte(112, 1), HasSubstr("a: byte 112: row offset 2 is 1"));
}

TEST(Operands, ReadsBothBases) {
  const Literal expected = numbers({{}, {255}, {1, 0, 1}, {0xffffffff, 0xab}});
  EXPECT_TRUE(read_literal("0 255\n18446744073709551617\n0xabffffffff", "a.txt") == expected);
  EXPECT_TRUE(read_literal("\xef\xbb\xbf# a\r\n00, 0XFF;0x1_00000000_00000001\r\n\r\n0xAB_FFFFFFFF # b",
                           "a") == expected);
  EXPECT_TRUE(read_literal("# not 0x\n0\nff\n10000000000000001\nabffffffff", "a.HEX") == expected);
  EXPECT_TRUE(read_literal("6 100\n7, 000 # was #N/A", "a") == numbers({{6}, {100}, {7}, {}}));
  EXPECT_TRUE(read_literal("0x10 10", "a.hex") == numbers({{16}, {10}}));
}

TEST(Operands, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT(refusal_of("1\nff", "a"), HasSubstr("a:2: 'ff' is not decimal; start a hexadecimal"));
  EXPECT_THAT(refusal_of("12,345", "a"), HasSubstr("a:1: '12,345' may be one number or several"));
  EXPECT_THAT(refusal_of("5;6 100", "a"), HasSubstr("a:1: '5;6 100' may be one number or several"));
  EXPECT_THAT(refusal_of("6 000", "a"), HasSubstr("a:1: '6 000' may be one number or several"));
  EXPECT_THAT(refusal_of("1\n2,#DIV/0!,3", "a"), HasSubstr("a:2: '#DIV/0!' is a spreadsheet's error"));
  EXPECT_THAT(refusal_of("-1", "a"), HasSubstr("a:1: '-1' is negative"));
  EXPECT_THAT(refusal_of("1.5e9", "a"), HasSubstr("a:1: '1.5e9' is no decimal"));
  EXPECT_THAT(refusal_of("0x", "a"), HasSubstr("a:1: '0x' is no decimal"));
  EXPECT_THAT(refusal_of("# none\n", "a"), HasSubstr("a:1: the file holds no number"));
  EXPECT_THAT(refusal_of(std::string(200'000, '9'), "a"), HasSubstr("a:1: a number is over"));
}

/// With the names that their formats are told by.
std::vector<std::tuple<Literal, std::string, std::string>> written_samples() {
  const Literal reals =
      dense(2, 4, {0.1, -0.0, DBL_MAX, DBL_TRUE_MIN, NAN, -HUGE_VALL, 1 + DBL_EPSILON, 1e22});
  const Literal floats = {Kind::Dense, Element::Float, 2, 1, {}, {0.1F, FLT_TRUE_MIN}};
  const Literal integers = {Kind::Dense, Element::Integer, 1, 2, {}, {INT64_MIN, INT64_MAX}};
  const Literal huge = {Kind::Dense, Element::Integer, 1, 2, {}, {0, UINT64_MAX}};
  std::vector<std::tuple<Literal, std::string, std::string>> samples;
  for (const Literal& data : {reals, floats, integers, huge})
    samples.emplace_back(data, "a.npy", write_npy(data));
  for (const Literal& data : {reals, integers, huge, to_sparse(reals)})
    samples.emplace_back(data, "a.mtx", write_matrix_market(data));
  for (const Literal& data : {to_sparse(reals), to_sparse(floats)})
    samples.emplace_back(data, "a.hicsr", write_hicsr(data));
  const Literal operands = numbers({{}, {0, 1}, {5, 0, 0xabc}});
  samples.emplace_back(operands, "a.hex", write_operands(operands));
  return samples;
}

TEST(Writers, AreReadBackBitForBit) {
  for (const auto& [data, name, bytes] : written_samples()) {
    EXPECT_TRUE(read_literal(bytes, name) == data) << name << ": " << write_literal_as_text(data);
    EXPECT_TRUE(decode_literal(encode_literal(data)) == data) << write_literal_as_text(data);
  }
}

TEST(Writers, KeepIntegersThatNoNumPyTypeHolds) {
  for (const std::vector<long double>& values :
       {std::vector<long double>{-1, UINT64_MAX}, {-0x1p63L - 1, 0}}) {
    const Literal data = {Kind::Dense, Element::Integer, 1, 2, {}, values};
    const LiteralFile file = write_literal(data);
    EXPECT_EQ(file.extension, ".mtx");
    EXPECT_EQ(read_literal(file.bytes, "a").values, values);
  }
}

TEST(Readers, RefuseEveryTruncationOfABinaryFile) {
  for (const auto& [data, name, bytes] : written_samples()) {
    for (size_t size = 0; size < bytes.size() && name != "a.mtx" && name != "a.hex"; ++size)
      ASSERT_THAT(refusal_of(bytes.substr(0, size), name), testing::StartsWith(name + ": byte ")) << size;
  }
}

TEST(Readers, GiveAValidLiteralOrARefusalForDamagedFiles) {
  Rng rng(1);
  for (const auto& [data, name, bytes] : written_samples()) {
    for (int trial = 0; trial < 1000; ++trial) {
      std::string damaged = bytes;
      damaged[rng.below(bytes.size())] =
          rng.chance(0.5) ? bytes[rng.below(bytes.size())] : static_cast<char>(rng.next());
      const std::string refusal = refusal_of(damaged, name);
      ASSERT_TRUE(refusal == "accepted"
                      ? decode_literal(encode_literal(read_literal(damaged, name))).has_value()
                      : refusal.starts_with(name + ":"))
          << printable(damaged);
    }
  }
}

}  // namespace
}  // namespace warpfuzz
