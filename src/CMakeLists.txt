# Under Clang's -fsanitize=fuzzer-no-link, the emulator's branches would drown those of the code under test.
set(no_host_coverage "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=fuzzer$<COMMA>fuzzer-no-link>")
add_compile_options("${no_host_coverage}")
# A sanitizer's checks keep Clang from vectorising the loops that ask for it.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>")

add_subdirectory(support)
add_subdirectory(model)
add_subdirectory(ptx)
add_subdirectory(backend)
add_subdirectory(device)
add_subdirectory(cuda)
add_subdirectory(formats)
add_subdirectory(reports)
add_subdirectory(cases)
add_subdirectory(harness)
add_subdirectory(cli)
