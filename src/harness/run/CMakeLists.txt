add_library(warpfuzz_run_exchange STATIC exchange.cpp)
target_link_libraries(warpfuzz_run_exchange PUBLIC warpfuzz_reports)

# One runtime and one emulator serve all the stand-ins of a process. A sanitizer needs its classes' type information too.
warpfuzz_add_stand_in(warpfuzz_agent libwarpfuzz-agent.so "{ global: _ZN8warpfuzz*; _ZNK8warpfuzz*; _ZTIN8warpfuzz*; local: *; };"
  agent.cpp crash_watch.cpp membership.cpp running_test.cpp)
target_link_libraries(warpfuzz_agent PRIVATE warpfuzz_device warpfuzz_export warpfuzz_run_exchange ${CMAKE_DL_LIBS})

add_library(warpfuzz_run STATIC program.cpp run.cpp)
target_link_libraries(warpfuzz_run PUBLIC warpfuzz_run_exchange PRIVATE warpfuzz_harness)
get_property(stand_ins GLOBAL PROPERTY WARPFUZZ_STAND_INS)
add_dependencies(warpfuzz_run ${stand_ins})
compile_as_cold(warpfuzz_agent warpfuzz_run warpfuzz_run_exchange)
