set(WARPFUZZ_FUZZING_ENGINE "" CACHE STRING "What links libFuzzer's own main, such as -fsanitize=fuzzer")
mark_as_advanced(WARPFUZZ_FUZZING_ENGINE)

# Only the launchers' branches should guide the search.
get_directory_property(no_host_coverage DIRECTORY ../src DEFINITION no_host_coverage)
foreach(library oracle_eigen oracle_gmp oracle_tfhe oracles)
  target_compile_options(warpfuzz_${library} PRIVATE "${no_host_coverage}")
endforeach()

add_custom_target(fuzzers)
foreach(family dense bignum tfhe sparse plot)
  set(fuzzer ${family}_fuzzer)
  target_compile_options(warpfuzz_properties_${family} PRIVATE "${no_host_coverage}")
  add_executable(${fuzzer})
  target_link_libraries(${fuzzer} PRIVATE warpfuzz_properties_${family} warpfuzz::libfuzzer_main)
  set_target_properties(${fuzzer} PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(fuzzers ${fuzzer})
  if(WARPFUZZ_FUZZING_ENGINE)
    # Shared libraries travel beside the binary. Only the older kind of search path serves their own needs too.
    set_target_properties(${fuzzer} PROPERTIES BUILD_RPATH "$ORIGIN/lib")
    target_link_options(${fuzzer} PRIVATE "SHELL:${WARPFUZZ_FUZZING_ENGINE}" LINKER:--disable-new-dtags)
  endif()
endforeach()

# parsers/ is a project of its own. Its sources are here too, so that they are linted like all others.
file(GLOB harnesses CONFIGURE_DEPENDS parsers/*.cpp)
add_library(parser_harnesses OBJECT EXCLUDE_FROM_ALL ${harnesses})
target_include_directories(parser_harnesses PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(parser_harnesses PRIVATE warpfuzz_archives)
target_compile_options(parser_harnesses PRIVATE -O0)
