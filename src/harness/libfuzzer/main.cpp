// `main` is alone in its file, so that the linker leaves it out where -fsanitize=fuzzer brings libFuzzer's
// own.

#include "harness/execution/libfuzzer_api.hpp"

int main(int argc, char** argv) { return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput); }
