# write_examples(FILE LANGUAGE PAGE...): the pages' code blocks of one language, as they stand, make one source.
function(write_examples file language)
  set(source "")
  foreach(page IN LISTS ARGN)
    set(path "${PROJECT_SOURCE_DIR}/docs/${page}.md")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" rest)
    if(NOT rest MATCHES "```${language}\n")
      message(FATAL_ERROR "${path} has no ${language} example")
    endif()
    while(rest MATCHES "```${language}\n([^`]*)```(.*)")
      string(APPEND source "${CMAKE_MATCH_1}\n")
      set(rest "${CMAKE_MATCH_2}")
    endwhile()
  endforeach()
  file(CONFIGURE OUTPUT ${file} CONTENT "@source@" @ONLY)
endfunction()

write_examples(examples.cu cuda properties generators oracles sub-allocations)
warpfuzz_add_property_binary(api_examples SOURCES "${CMAKE_CURRENT_BINARY_DIR}/examples.cu"
                             LIBRARIES warpfuzz::oracle_gmp warpfuzz::oracle_eigen warpfuzz::oracle_tfhe)
target_compile_options(api_examples PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0>)
add_test(NAME Docs.ExamplesPass COMMAND api_examples check --seed 1 --cases 100)
file(READ "${PROJECT_SOURCE_DIR}/docs/sub-allocations.md" page)
string(REGEX MATCH "```\n(out-of-bounds[^`]*)" _ "${page}")
string(REPLACE "+" "[+]" finding "${CMAKE_MATCH_1}")
add_test(NAME Docs.ArenaOverrunFailsAsShown COMMAND api_examples check arena.clear+overrun --seed 1)
set_tests_properties(Docs.ArenaOverrunFailsAsShown PROPERTIES PASS_REGULAR_EXPRESSION "${finding}")

# The page on test suites supplies main, and some of the tests.
write_examples(suite_kernel.cu cuda test-suites)
write_examples(suite.cpp cpp test-suites)
warpfuzz_add_property_binary(suite_test OWN_MAIN
  SOURCES "${CMAKE_CURRENT_BINARY_DIR}/suite_kernel.cu" "${CMAKE_CURRENT_BINARY_DIR}/suite.cpp" suite_test.cpp
          oracles_test.cpp values_test.cpp scenarios.cpp $<TARGET_OBJECTS:optimised_scenarios>
  LIBRARIES GTest::gmock rapidcheck warpfuzz::oracle_eigen warpfuzz::oracle_gmp)
gtest_discover_tests(suite_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER "-Faulty.*")
add_test(NAME Suite.AnUnchangedTestFailsAtTheKernelsLine
         COMMAND suite_test --gtest_also_run_disabled_tests --gtest_filter=Faulty.*)
set_tests_properties(Suite.AnUnchangedTestFailsAtTheKernelsLine PROPERTIES PASS_REGULAR_EXPRESSION
                     "suite_kernel.cu:3: Failure.*out-of-bounds.*x.i. .= factor.*FAILED  . Faulty")

warpfuzz_add_property_binary(no_oracle SOURCES no_oracle.cpp scenarios.cpp $<TARGET_OBJECTS:optimised_scenarios>)
foreach(target suite_test no_oracle)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
endforeach()
add_test(NAME NoOracle.CorrectTwinsPass COMMAND no_oracle check --seed 1 --cases 3)
foreach(kind out-of-bounds use-after-free misaligned index-overflow uninitialized-read data-race stream-race
             managed-access sync-misuse hang invalid-launch device-assert)
  add_test(NAME NoOracle.Finds.${kind} COMMAND no_oracle check checker.${kind}+fault --seed 1 --cases 3)
  set_tests_properties(NoOracle.Finds.${kind} PROPERTIES PASS_REGULAR_EXPRESSION "${kind} in checker")
endforeach()

add_executable(sub_allocations_unlinked unlinked.cpp)
target_link_libraries(sub_allocations_unlinked PRIVATE warpfuzz::api)
set_target_properties(sub_allocations_unlinked PROPERTIES CXX_STANDARD 11)
add_test(NAME SubAllocations.DoNothingWithoutWarpfuzz COMMAND sub_allocations_unlinked)
add_test(NAME SubAllocations.DoNothingOnAGpu COMMAND api_examples check arena.clear+overrun --backend gpu --cases 5)
set_tests_properties(SubAllocations.DoNothingOnAGpu PROPERTIES
                     ENVIRONMENT "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:emulated_driver>")
