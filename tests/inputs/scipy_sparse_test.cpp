#include <gmock/gmock.h>

#include <map>

#include "formats/binary.hpp"
#include "inputs/npy_files.hpp"
#include "inputs/packing.hpp"
#include "inputs/samples.hpp"

namespace warpfuzz {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Arrays = std::map<std::string, std::string>;

/// A vector, unless a shape is given.
std::string ints(const std::vector<int32_t>& values, const std::string& shape = "") {
  std::string data;
  for (const int32_t value : values) append_bytes(data, value);
  return npy_of("<i4", shape.empty() ? std::to_string(values.size()) + "," : shape, data);
}

std::string word(const std::string& text) { return npy_of("|S3", "", text); }

/// The matrix is [[1, 0, 2, 0], [0, 3, 0, 4]] in each layout.
Arrays saved_as(const std::string& layout) {
  const std::map<std::string, Arrays> layouts = {
      {"csr", {{"indptr", ints({0, 2, 4})}, {"indices", ints({2, 0, 1, 3})}, {"data", ints({2, 1, 3, 4})}}},
      {"csc",
       {{"indptr", ints({0, 1, 2, 3, 4})}, {"indices", ints({0, 1, 0, 1})}, {"data", ints({1, 3, 2, 4})}}},
      {"coo",
       {{"row", ints({1, 0, 0, 1, 1})}, {"col", ints({3, 0, 2, 1, 3})}, {"data", ints({1, 1, 2, 3, 3})}}},
      {"bsr",
       {{"indptr", ints({0, 2})},
        {"indices", ints({1, 0})},
        {"data", ints({2, 0, 0, 4, 1, 0, 0, 3}, "2, 2, 2")}}},
      {"dia",
       {{"offsets", ints({2, 0, -1})},
        {"data", ints({9, 9, 2, 4, 9, 1, 3, 9, 9, 9, 0, 9, 9, 9, 9}, "3, 5")}}}};
  Arrays arrays = layouts.at(layout);
  arrays.insert({{"format", word(layout)}, {"shape", ints({2, 4})}});
  return arrays;
}

/// An empty change removes the array.
std::string npz(const std::string& layout, Arrays changes = {}, const char* options = "") {
  changes.merge(saved_as(layout));
  Members members;
  for (const auto& [name, bytes] : changes) {
    if (!bytes.empty()) members.push_back({name + ".npy", bytes});
  }
  return pack(members, "zip", nullptr, options);
}

void expect_the_matrix(const std::string& bytes) {
  const Literal matrix = read_input_file(bytes, "a.npz").data;
  EXPECT_EQ(summary_of(matrix), "a sparse 2 x 4 matrix with 4 entries");
  EXPECT_THAT(to_dense(matrix).values, ElementsAre(1, 0, 2, 0, 0, 3, 0, 4));
}

TEST(ScipySparse, ReadsEachLayoutCompressedOrNot) {
  for (const char* layout : {"csr", "csc", "coo", "bsr", "dia"}) {
    SCOPED_TRACE(layout);
    for (const char* options : {"compression=deflate", "compression=store"})
      expect_the_matrix(npz(layout, {}, options));
  }
}

TEST(ScipySparse, ReadsWhatOtherVersionsWrite) {
  expect_the_matrix(npz("csr", {{"format", npy_of("<U3", "", "c\0\0\0s\0\0\0r\0\0\0"s)}}));
  expect_the_matrix(npz("csr", {{"_is_array", npy_of("|b1", "", "\1")}}));
  expect_the_matrix(
      npz("coo", {{"row", ""}, {"col", ""}, {"coords", ints({1, 0, 0, 1, 1, 3, 0, 2, 1, 3}, "2, 5")}}));
}

TEST(ScipySparse, ReadsBlocksInFortranOrder) {
  const std::string header = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 2)}";
  expect_the_matrix(npz("bsr", {{"data", npy(1, header, "\2\1\0\0\0\0\4\3"s)}}));
}

TEST(ScipySparse, KeepsExplicitZerosAndTheType) {
  const Literal matrix =
      read_input_file(npz("csr", {{"data", npy_of("<f4", "4,", std::string(16, '\0'))}}), "a").data;
  EXPECT_THAT(matrix.values, ElementsAre(0, 0, 0, 0));
  EXPECT_EQ(matrix.element, Literal::Element::Float);
}

TEST(ScipySparse, ReadsAVectorAsAColumn) {
  for (const std::string& bytes : {npz("csr", {{"shape", ints({4})}, {"indptr", ints({0, 4})}}),
                                   npz("coo", {{"shape", ints({4})},
                                               {"coords", ints({1, 0, 2, 3, 3}, "1, 5")},
                                               {"data", ints({3, 1, 2, 1, 3})}})}) {
    const Literal vector = to_dense(read_input_file(bytes, "a").data);
    EXPECT_EQ(vector.cols, 1);
    EXPECT_THAT(vector.values, ElementsAre(1, 3, 2, 4));
  }
}

TEST(ScipySparse, NamesTheMemberOfAMistake) {
  const std::vector<std::tuple<std::string, Arrays, std::string>> mistakes = {
      {"csr", {{"format", word("lil")}}, "the layout is 'lil'"},
      {"csr", {{"format", ""}}, "may be the input: data.npy, indices.npy, indptr.npy, shape.npy;"},
      {"csr", {{"indptr", ""}}, "lacks its member indptr.npy"},
      {"csr", {{"indptr", ints({0, 4})}}, "indptr.npy has 2 values, and the other members call for 3"},
      {"csr", {{"indptr", ints({1, 2, 4})}}, "indptr.npy has 1 at index 0, outside 0 to 0"},
      {"csr", {{"indptr", ints({0, 3, 2})}}, "indptr.npy has 2 at index 2, outside 3 to 4"},
      {"csr", {{"indptr", ints({0, 2, 5})}}, "indptr.npy has 5 at index 2"},
      {"csr", {{"indices", ints({0, 1, 2, 4})}}, "indices.npy has 4 at index 3, outside 0 to 3"},
      {"csr", {{"indices", npy_of("<f2", "4,", "aabbccdd")}}, "indices.npy holds no integers"},
      {"csr", {{"data", npy_of("<c8", "0,", "")}}, "a:data.npy: byte 20: complex arrays are not supported"},
      {"csr", {{"shape", ints({2, -4})}}, "shape.npy has -4 at index 1"},
      {"csc", {{"indices", ints({0, 1, 2, 1})}}, "indices.npy has 2 at index 2, outside 0 to 1"},
      {"coo", {{"shape", ints({2, 4, 2})}}, "the sparse array has 3 dimensions"},
      {"coo", {{"col", ints({0})}}, "col.npy has 1 values"},
      {"coo", {{"coords", ints({0, 0}, "2, 1")}}, "coords.npy does not have a row for each axis"},
      {"coo", {{"data", npy_of("<u8", "5,", std::string(40, '\xff'))}}, "add up to more than 64 bits"},
      {"bsr", {{"shape", ints({3, 4})}}, "blocks of 2 x 2 do not tile a matrix of 3 x 4"},
      {"bsr", {{"data", ints({}, "2, 0, 2")}}, "blocks of 0 x 2"},
      {"dia", {{"data", ints({1, 2, 3})}}, "data.npy has 1 dimensions, not 2"}};
  for (const auto& [layout, changes, message] : mistakes)
    EXPECT_THAT(input_refusal(npz(layout, changes), "a"), HasSubstr(message));
}

}  // namespace
}  // namespace warpfuzz
