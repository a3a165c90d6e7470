#pragma once

#include <cstddef>
#include <cstdint>

// libFuzzer and the sanitizers install no header that GCC finds.
extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t* data, size_t size));
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end);
void __sanitizer_cov_pcs_init(const uintptr_t* begin, const uintptr_t* end);
void __sanitizer_cov_trace_cmp4(uint32_t left, uint32_t right);
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right);
/// This function is null in a program without a sanitizer.
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

// libFuzzer calls these functions.
int LLVMFuzzerInitialize(int* argc, char*** argv);
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t* parent, size_t parent_size, const uint8_t* donor,
                                 size_t donor_size, uint8_t* out, size_t max_size, unsigned seed);
}
