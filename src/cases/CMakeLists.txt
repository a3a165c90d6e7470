add_library(warpfuzz_cases STATIC
  big_integers.cpp bulk.cpp case.cpp case_file.cpp choice.cpp compare.cpp dimensions.cpp floats.cpp mutator.cpp
  recorder.cpp script.cpp shrink_passes.cpp shrinker.cpp)
target_link_libraries(warpfuzz_cases PUBLIC warpfuzz_api warpfuzz_reports)
