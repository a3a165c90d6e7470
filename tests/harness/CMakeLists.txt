warpfuzz_add_test(harness_test SOURCES campaign_test.cpp child_process_test.cpp elf_file_test.cpp machine_test.cpp
                  LIBRARIES warpfuzz_harness)
