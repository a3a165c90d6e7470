// Alone in its file, so that the linker leaves it out where -fsanitize=fuzzer brings libFuzzer's own main.

#include "harness/execution/libfuzzer_api.hpp"

int main(int argc, char** argv) { return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput); }
