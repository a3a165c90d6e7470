#include <algorithm>
#include <cmath>

#include "formats/archives/input_file.hpp"
#include "formats/archives/scipy_sparse.hpp"
#include "formats/formats.hpp"
#include "formats/literals.hpp"
#include "harness.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

/// A .hicsr file has an offset for every row, even an empty one.
constexpr int64_t kMaxHicsrRows = 4096;
/// The real limit is over what the fuzzer lets a run allocate.
constexpr size_t kMaxUnpackedBytes = size_t{64} << 10;

/// A format may lose the type of the values and the payload of a NaN.
bool has_same_content(const Literal& a, const Literal& b) {
  const auto same_value = [](long double x, long double y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  };
  const auto same_position = [](Literal::Position x, Literal::Position y) {
    return x.row == y.row && x.col == y.col;
  };
  return a.kind == b.kind && a.rows == b.rows && a.cols == b.cols && a.numbers == b.numbers &&
         std::ranges::equal(a.values, b.values, same_value) &&
         std::ranges::equal(a.positions, b.positions, same_position);
}

void check_round_trips(const Literal& data) {
  require(decode_literal(encode_literal(data)) == data, "the data reaches another process");
  const LiteralFile file = write_literal(data);
  require(has_same_content(read_literal(file.bytes, std::string(file.extension)), data),
          "its file reads back");
  require(has_same_content(read_literal(write_literal_as_text(data), "text"), data), "its text reads back");
  if (data.kind == Literal::Kind::Sparse && data.element != Literal::Element::Integer &&
      data.rows <= kMaxHicsrRows) {
    require(has_same_content(read_hicsr(write_hicsr(data), "file"), data), "its .hicsr file reads back");
  }
}

/// Few mutations get past a zip file's checksums, so members are also read from "PATH=BYTES" between "@@".
Members bare_members(std::string_view text) {
  Members members;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 2) {
    end = std::min(text.find("@@", begin), text.size());
    const std::string_view member = text.substr(begin, end - begin);
    if (const size_t sign = member.find('='); sign != std::string_view::npos)
      members.push_back({std::string(member.substr(0, sign)), std::string(member.substr(sign + 1))});
  }
  return members;
}

}  // namespace

/// Matrix Market, .hicsr, .npy, .npz and lists of operands, packed or not, and the form in which they pass
/// between processes.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // The name decides how a file with no magic number is read.
  for (const char* name : {"a.txt", "a.hex", "a.mtx", "a.npy", "a.hicsr"}) {
    Literal read;
    if (accepts([&] { read = read_input_file(text_of(data, size), name, kMaxUnpackedBytes).data; }))
      check_round_trips(read);
  }
  std::optional<Literal> sparse;
  accepts([&] { sparse = read_scipy_sparse(bare_members(text_of(data, size)), "a.npz"); });
  if (sparse) check_round_trips(*sparse);
  if (const std::optional<Literal> decoded = decode_literal(text_of(data, size))) encode_literal(*decoded);
  return 0;
}
