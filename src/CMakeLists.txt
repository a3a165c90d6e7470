# Under Clang's -fsanitize=fuzzer-no-link, the emulator's branches would drown those of the code under test.
set(no_host_coverage "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=fuzzer$<COMMA>fuzzer-no-link>")
add_compile_options("${no_host_coverage}")
# A sanitizer's checks keep Clang from vectorising the loops that ask for it.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>")

add_subdirectory(common)
add_subdirectory(ptx)
add_subdirectory(emulator)
add_subdirectory(gpu)
add_subdirectory(runtime)
add_subdirectory(formats)
add_subdirectory(reports)
add_subdirectory(cases)
add_subdirectory(drivers)
add_subdirectory(cli)
add_subdirectory(libfuzzer)
