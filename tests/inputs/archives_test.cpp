#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "formats/formats.hpp"
#include "inputs/packing.hpp"
#include "inputs/samples.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::array kFilters = {"gzip", "bzip2", "xz", "zstd", "lz4"};

Literal matrix() { return to_sparse(ramp(2, 3)); }
std::string matrix_text() { return write_matrix_market(matrix()); }
std::string vector_text() { return write_matrix_market(ramp(2, 1)); }

/// The name under which the archive gives the matrix.
std::string chosen_from(const Members& members, const char* format = "ustar") {
  const ParsedInput file = read_input_file(pack(members, format), "a");
  EXPECT_TRUE(file.data == matrix()) << file.name;
  return file.name;
}

TEST(OrdinaryFiles, AllReadAsTheSameMatrix) {
  const char* data = std::getenv("WARPFUZZ_TEST_DATA");
  const std::filesystem::path folder = std::filesystem::path(data == nullptr ? "" : data) / "ordinary-files";
  if (data == nullptr || !exists(folder))
    GTEST_SKIP() << "set WARPFUZZ_TEST_DATA to the folder that holds ordinary-files/";
  int files = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (path.filename() == "README.md") continue;
    SCOPED_TRACE(path);
    const Literal read = read_input_file(read_file(path), path).data;
    const Literal filled = read.kind == Literal::Kind::Sparse ? to_dense(read) : read;
    EXPECT_EQ(summary_of(filled), "a dense 4 x 4 matrix");
    EXPECT_THAT(filled.values, ElementsAre(1, 0, 2, 0, 0, 3, 0, 0, 4, 0, 5, 6, 0, 7, 0, 8));
    ++files;
  }
  EXPECT_GE(files, 6);
}

TEST(CompressedFiles, AreToldByTheirContent) {
  for (const char* filter : kFilters) {
    EXPECT_TRUE(read_input_file(compress(matrix_text(), filter), "a").data == matrix()) << filter;
    EXPECT_TRUE(read_input_file(compress(write_npy(ramp(2, 3)), filter), "a").data == ramp(2, 3)) << filter;
    EXPECT_TRUE(read_input_file(pack({{"m", matrix_text()}}, "pax", filter), "a").data == matrix()) << filter;
  }
  EXPECT_TRUE(read_input_file(matrix_text(), "unpacked by a browser.mtx.gz").data == matrix());
}

TEST(CompressedFiles, KeepTheMeaningOfTheirInnerExtension) {
  EXPECT_TRUE(read_input_file(compress("10"), "m.HEX.gz").data == numbers({{16}}));
  EXPECT_TRUE(read_input_file(compress("10"), "m.txt.gz").data == numbers({{10}}));
  EXPECT_TRUE(read_input_file(pack({{"m.hex", "10"}}, "zip"), "m.zip").data == numbers({{16}}));
  EXPECT_TRUE(read_input_file(pack({{"m", "10"}}, "zip"), "m.hex").data == numbers({{10}}));
  EXPECT_EQ(summary_of(read_input_file(compress("2 3 1\n1 2 5", "xz"), "a.mtx.xz").data),
            "a sparse 2 x 3 matrix with 1 entry");
}

TEST(CompressedFiles, MayBeSeveralStreams) {
  for (const char* filter : kFilters) {
    EXPECT_TRUE(read_input_file(compress("1\n", filter) + compress("2\n", filter), "a").data ==
                numbers({{1}, {2}}))
        << filter;
  }
}

TEST(CompressedFiles, MayHoldNothing) {
  EXPECT_EQ(input_refusal(compress(""), "a.gz"), "a.gz:1: the file holds no number");
  EXPECT_EQ(input_refusal("", "a"), "a:1: the file holds no number");
}

// Any part of a list of numbers is a list too, so only the unpacking can notice.
TEST(CompressedFiles, AreRefusedWhereverTheyAreCut) {
  for (const char* filter : kFilters) {
    const std::string whole = compress("11 22 33 44 55 66 77 88 99", filter);
    for (size_t size = 0; size < whole.size(); ++size)
      EXPECT_THAT(input_refusal(whole.substr(0, size), "a"), StartsWith("a:")) << filter << " " << size;
    EXPECT_THAT(input_refusal(whole.substr(0, whole.size() - 10), "a"), HasSubstr("cut short")) << filter;
  }
}

TEST(Archives, GiveTheirOnlyDataFile) {
  for (const char* format : {"ustar", "gnutar", "pax", "zip"}) {
    EXPECT_EQ(chosen_from({{"d/", ""}, {"d/unnamed", matrix_text()}}, format), "a:d/unnamed");
    EXPECT_EQ(chosen_from({{"README", "words"}, {"m.mtx", matrix_text()}}, format), "a:m.mtx");
  }
  EXPECT_EQ(
      chosen_from({{"c/barcodes.tsv.gz", compress("AAC")}, {"c/matrix.mtx.gz", compress(matrix_text())}}),
      "a:c/matrix.mtx.gz");
  const ParsedInput saved = read_input_file(pack({{"arr_0.npy", write_npy(ramp(2, 3))}}, "zip"), "a.npz");
  EXPECT_TRUE(saved.data == ramp(2, 3));
}

TEST(Archives, GiveSuiteSparsesMatrixAndNotWhatGoesWithIt) {
  EXPECT_EQ(chosen_from({{"./m/m_b.mtx", vector_text()},
                         {"./m/._m.mtx", "attributes"},
                         {"./m/m.mtx", matrix_text()},
                         {"./m/m_names.txt", "one"}}),
            "a:./m/m.mtx");
}

TEST(Archives, PassOverWhatMacOsAdds) {
  EXPECT_EQ(chosen_from({{"__MACOSX/._m", "attributes"}, {".DS_Store", "view"}, {"m", matrix_text()}}, "zip"),
            "a:m");
}

TEST(Archives, MayHaveNamesInUtf8) {
  std::string zip = pack({{"gr__e.mtx", matrix_text()}, {"README", "words"}}, "zip");
  for (size_t at = 0; (at = zip.find("gr__e", at)) != std::string::npos;) zip.replace(at, 5, "grüe");
  // Bit 11 of the flags, in the member's own header and in the directory, says that the name is in UTF-8.
  zip[7] |= 8;
  zip[zip.find("PK\1\2") + 9] |= 8;
  EXPECT_EQ(read_input_file(zip, "a").name, "a:grüe.mtx");
}

TEST(Archives, NameTheirMembersIfAnyMayBeMeant) {
  const auto refusal = [](const std::vector<std::string>& paths) {
    Members members;
    for (const std::string& path : paths) members.push_back({path, matrix_text()});
    return input_refusal(pack(members, "ustar"), "a");
  };
  EXPECT_THAT(refusal({"A.mtx", "B.npy", "README"}),
              HasSubstr("a: any of 2 members may be the input: A.mtx, B.npy;"));
  EXPECT_THAT(refusal({"A/A.mtx", "A/B.mtx"}), HasSubstr("A/A.mtx, A/B.mtx;"));
  EXPECT_THAT(refusal({"A/A.mtx", "B/B.mtx"}), HasSubstr("A/A.mtx, B/B.mtx;"));
  EXPECT_THAT(refusal({"one", "\x1b[m"}), HasSubstr("one, \\x1b[m;"));
  EXPECT_THAT(refusal(std::vector<std::string>(20, "A/A.mtx")), HasSubstr("A/A.mtx, and 8 more;"));
  EXPECT_EQ(refusal({"folder/"}), "a: it is an archive with no file, or starts with zeros");
}

TEST(Archives, NameTheMemberAndLineOfAMistake) {
  EXPECT_THAT(input_refusal(pack({{"d/m.txt", "1\nx"}}, "zip"), "a.zip"), StartsWith("a.zip:d/m.txt:2: 'x'"));
}

TEST(Archives, AreRefusedIfCutShortOrDamaged) {
  for (const char* format : {"ustar", "zip"}) {
    const std::string whole = pack({{"m", matrix_text()}}, format, nullptr,
                                   format == std::string("zip") ? "compression=store" : "");
    const std::string cut = whole.substr(0, whole.find("2 3 6\n"));
    EXPECT_THAT(input_refusal(cut, "a"), HasSubstr("a: it cannot be unpacked")) << format;
  }
  std::string zip = pack({{"m", "12345"}}, "zip", nullptr, "compression=store");
  zip[zip.find("12345")] = '9';
  EXPECT_THAT(input_refusal(zip, "a"), HasSubstr("CRC"));
}

TEST(Archives, UnpackToNoMoreThanTheLimit) {
  const std::string ones(1000, '1');
  const auto over_limit = HasSubstr("it unpacks to over the limit of 1,500 bytes");
  EXPECT_EQ(input_refusal(compress(ones), "a", 1000), "accepted");
  EXPECT_THAT(input_refusal(compress(ones + ones), "a", 1500), over_limit);
  EXPECT_THAT(input_refusal(pack({{"a.hex", ones}, {"b", ones}}, "zip"), "a", 1500), over_limit);
  EXPECT_THAT(input_refusal(pack({{"a.hex.gz", compress(ones)}, {"b", ones}}, "zip"), "a", 1500), over_limit);
  EXPECT_EQ(input_refusal(ones + ones, "a", 1500), "accepted");
}

TEST(Archives, HaveLimitsOnMembersAndNesting) {
  EXPECT_EQ(input_refusal(pack(Members(10'001, {"m", ""}), "ustar", "zstd"), "a"),
            "a: it is over the limit of 10,000 members");
  std::string nested = "1";
  for (int depth = 0; depth < 3; ++depth) nested = pack({{"m", nested}}, "zip");
  EXPECT_EQ(read_input_file(nested, "a").name, "a:m:m:m");
  EXPECT_THAT(input_refusal(pack({{"m", nested}}, "zip"), "a"), HasSubstr("nested over the limit of 3"));
}

}  // namespace
}  // namespace warpfuzz
