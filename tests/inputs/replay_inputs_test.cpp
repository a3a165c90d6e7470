#include <filesystem>

#include "cases/case_file.hpp"
#include "cases/literals/held_literal.hpp"
#include "cli/program.hpp"
#include "formats/formats.hpp"
#include "inputs/packing.hpp"
#include "inputs/samples.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using testing::HasSubstr;

/// The program is warpfuzz itself, with its built-in targets.
class ReplayInputs : public Program {
 protected:
  void write(const std::string& name, const std::string& bytes) {
    write_file_atomically(folder / name, bytes);
  }

  void expect_passes(const std::string& arguments) {
    const Result result = run("replay --seed 1 --cases 4 " + arguments);
    EXPECT_EQ(result.status, 0) << arguments << "\n" << result.out << result.err;
  }

  void expect_refused(const std::string& arguments, const std::string& message) {
    const Result result = run("replay " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(message));
  }

  /// Of all the literal matrices in a case file.
  size_t values_in(const std::string& path) {
    size_t count = 0;
    for (const Choice& choice : load_case(std::filesystem::path(folder.path()) / path).choices)
      count += choice.has_literal() ? literal_of(choice).values.size() : 0;
    return count;
  }
};

TEST_F(ReplayInputs, SavesACaseThatPassesAndReplaysWithoutItsFiles) {
  write("my A.mtx", write_matrix_market(random_sparse(9, 7, 20, 1)));
  write("B.hicsr", write_hicsr(random_sparse(7, 300, 20, 2)));
  const Result result = run("replay sparse.spgemm --input B=B.hicsr --input 'my A.mtx' --cases 3");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.count("cases"), 3);
  EXPECT_THAT(result.out, HasSubstr("A is from my A.mtx: a sparse 9 x 7 matrix"));
  const std::string path = result.summary.at("case");
  EXPECT_THAT(result.out, HasSubstr("saved as " + path));
  EXPECT_THAT(read_file(folder / path), HasSubstr("# type = double"));
  std::filesystem::remove(folder / "B.hicsr");
  EXPECT_EQ(run("replay " + shell_quote(path)).status, 0);
}

TEST_F(ReplayInputs, SaysWhichMemberOfAnArchiveItTook) {
  const std::string matrix = write_matrix_market(to_sparse(ramp(2, 3)));
  write("m.tar.gz",
        pack({{"m/m_b.mtx", write_matrix_market(ramp(2, 1))}, {"m/m.mtx", matrix}}, "ustar", "gzip"));
  write("two.zip", pack({{"A.mtx", matrix}, {"B.mtx", matrix}}, "zip"));
  const Result result = run("replay sparse.transpose --input m.tar.gz --cases 1");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("A is from m.tar.gz:m/m.mtx: a sparse 2 x 3 matrix with 6 entries"));
  expect_refused("sparse.transpose --input two.zip",
                 "two.zip: any of 2 members may be the input: A.mtx, B.mtx");
}

TEST_F(ReplayInputs, RunsTheTargetsOfEachFamily) {
  write("square.mtx", write_matrix_market(random_sparse(6, 6, 14, 1)));
  write("row.npy", write_npy(ramp(1, 6)));
  write("pair.txt", "0x" + std::string(300, 'f') + "\n12345\n");
  for (const std::string name : {"transposed_product", "repeatable"})
    expect_passes("sparse." + name + " --input square.mtx --input square.mtx");
  expect_passes("sparse.transpose --input square.mtx");
  expect_passes("sparse.spmv --input square.mtx --input row.npy");
  for (const std::string name :
       {"add_row_sum", "reduce_rows", "reduce_columns", "reduce_groups", "softmax", "arg_max"})
    expect_passes("dense." + name + " --input square.mtx");
  expect_passes("dense.reduce_vector --input row.npy");
  for (const std::string name : {"add", "quo_rem", "shift"})
    expect_passes("bignum." + name + " --input pair.txt");
  expect_passes("bignum.mod_exp_fixed --input base=2 --input exponent=65537 --input m=0xfffffffb");
  expect_passes("bignum.montgomery_cios --input 1000003 --input 17 --input 19");
  expect_passes("bignum.paillier_decrypt --input 65521 --input 251 --input 42 --input 23");
}

TEST_F(ReplayInputs, SaysWhyFilesDoNotSuitATarget) {
  write("a.mtx", write_matrix_market(random_sparse(3, 4, 5, 1)));
  write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 1 1\n");
  write("tall.mtx", "%%MatrixMarket matrix coordinate real general\n2000000000 1 1\n1 1 1\n");
  expect_refused("sparse.spgemm --input a.mtx", "too few inputs: after A, nothing is left for B");
  expect_refused("sparse.transpose --input a.mtx --input a.mtx", "too many inputs: the property took only A");
  expect_refused("sparse.spgemm --input a.mtx --input a.mtx",
                 "a.mtx cannot be B: it is 3 x 4, and the property needs 4 rows");
  expect_refused("dense.softmax --input a.mtx --input x=a.mtx", "no draw called 'x' took a.mtx");
  expect_refused("bignum.add --input a.mtx", "a.mtx cannot be a: it holds a sparse 3 x 4 matrix");
  expect_refused("bignum.add --input 1 --input 0x1" + std::string(512, '0'),
                 "2049 bits, and the property takes at most 2048");
  expect_refused("bignum.paillier_encrypt --input 9 --input 7 --input 1 --input 1", "different odd primes");
  expect_refused("sparse.transpose --input cut.mtx", "cut.mtx:3: the file ends after 1 of the 2 entries");
  expect_refused("sparse.transpose --input tall.mtx", "2,000,000,000 rows do not fit the --memory-cap");
  expect_refused("sparse.transpose --input none.mtx", "cannot read none.mtx");
  expect_refused("sparse.spgemm --input a.mtx a.mtx", "each file needs an --input of its own");
}

TEST_F(ReplayInputs, VariesTheOtherDrawsUntilTheFailureShows) {
  write("in.npy", write_npy(ramp(3, 2)));
  const std::string command = "replay dense.add_row_sum+index32 --input in.npy --seed 1 --cases ";
  EXPECT_EQ(run(command + "1").status, 0);
  const Result result = run(command + "200");
  ASSERT_EQ(result.status, 1);
  EXPECT_THAT(result.findings.at(0).at("input"), HasSubstr("in = [1, 2, 3, 4, 5, 6]"));
  EXPECT_THAT(result.findings.at(0).at("input_data"), HasSubstr("array real general\\n3 2\\n1\\n3\\n5\\n2"));
}

TEST_F(ReplayInputs, MakesACaseThatShrinksToAFewEntriesAndSeedsTheFuzzer) {
  write("A.mtx", write_matrix_market(random_sparse(300, 1000, 600, 1)));
  write("B.mtx", write_matrix_market(random_sparse(1000, 900, 5000, 2)));
  const Result result = run("replay sparse.spgemm+constant-index --input A.mtx --input B.mtx");
  ASSERT_EQ(result.status, 1) << result.err;
  const std::string path = result.summary.at("case");
  ASSERT_GT(values_in(path), 5000);

  const Result small = run("minimize --out small " + shell_quote(path));
  ASSERT_EQ(small.status, 1) << small.err;
  for (const Fields& finding : small.findings) EXPECT_LE(values_in(finding.at("case")), 4);

  const Result seeded =
      run("fuzz sparse.spgemm+constant-index --device h100 --corpus warpfuzz-out/given --out fuzzed "
          "--stop-at-first --jobs 1");
  ASSERT_EQ(seeded.status, 1) << seeded.err;
  EXPECT_GT(values_in(case_files_in(folder / "fuzzed/originals").at(0)), 5000);
}

}  // namespace
}  // namespace warpfuzz
