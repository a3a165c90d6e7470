#include "harness/mutation/uncompiled_kernels.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "reports/scratch_folder.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

class UncompiledKernels : public testing::Test {
 protected:
  /// Gives one character for each line of the source: 'k' or 's' if a diff of it changes an uncompiled kernel
  /// or a string, and '.' otherwise.
  std::string marks(const std::string& name, std::string_view source, uint32_t compiled_line = 0) const {
    const std::string path = folder.path() + "/kernels/" + name;
    write_file_atomically(path, source);
    LineCoverage compiled;
    if (compiled_line != 0) compiled.add(path, compiled_line, true);
    std::string result;
    for (size_t line = 1; line <= split_lines(source).size(); ++line) {
      LineSelection selection;
      selection.add_diff(fmt::format("+++ b/kernels/{1}\n@@ -{0} +{0} @@\n-old\n+new\n", line, name));
      const std::vector<UncompiledKernel> found = uncompiled_kernels(selection, compiled, python_files);
      const char mark = !found.empty() && found[0].is_string ? 's' : 'k';
      result += found.empty() ? '.' : mark;
    }
    return result;
  }

  ScratchFolder folder;
  std::vector<std::string> python_files = {folder.path() + "/tests/properties.py"};
};

TEST_F(UncompiledKernels, ATritonFunctionEndsWhereItsIndentationDoes) {
  constexpr std::string_view kSource =
      "import triton\n"
      "@triton.jit(debug=True)\n"
      "def idle(\n"
      "    x,\n"
      "):\n"
      "# A comment.\n"
      "    tl.store(x, 1)\n"
      "\n"
      "@triton.jit\n"
      "def used(x):\n"
      "    tl.store(x, 2)\n"
      "@jax.jit\n"
      "def other(x):\n"
      "    return x\n";
  EXPECT_EQ(marks("a.py", kSource, 11), ".kkkkkk.......");
  EXPECT_EQ(marks("a.py", kSource), ".kkkkkk.kkk...");
}

TEST_F(UncompiledKernels, OnlyTheDefinitionOfADeviceFunctionCounts) {
  constexpr std::string_view kSource =
      "__global__ void declared(int* x);\n"
      "__device__ int table[2] = {1, 2};\n"
      "__host__ __device__ int both() { return 1; }\n"
      "// A __global__ void comment() {}\n"
      "template <int N> __global__ void idle(int* x) {\n"
      "  if (N) { *x = N; }  // }\n"
      "}\n"
      "int host() { return 0; }\n"
      "__device__ int used() { return 3; }\n";
  EXPECT_EQ(marks("a.cu", kSource, 9), "....kkk..");
}

TEST_F(UncompiledKernels, CudaInAPythonStringIsToldApart) {
  EXPECT_EQ(marks("a.py", "k = RawKernel('''\n__global__ void k(int* x) {\n  *x = 1;\n}''', 'k')\nk()\n"),
            ".sss.");
}

TEST_F(UncompiledKernels, APropertyBinaryAnswersOnlyForItsOwnFiles) {
  python_files.clear();
  EXPECT_EQ(marks("a.cu", "__global__ void k() {}\n"), ".");
}

}  // namespace
}  // namespace warpfuzz
