set(check "${CMAKE_CURRENT_SOURCE_DIR}/CheckIncludes.cmake")
add_test(NAME Layers.IncludesPointOneWay COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${check}")

# A tree with one mistake of each sort.
set(tree "${CMAKE_CURRENT_BINARY_DIR}/tangled")
file(WRITE "${tree}/src/ptx/a.cpp" "#include \"support/errors.hpp\"\n#include \"backend/emulator/warp.hpp\"\n")
file(WRITE "${tree}/src/cases/b.cpp" "#include \"../device/control.hpp\"\n")
file(WRITE "${tree}/src/device/g.cpp" "#include <driver_types.h>\n")
file(WRITE "${tree}/src/backend/emulator/h.cpp" "#include \"backend/emulator/checks/hang.hpp\"\n")
file(WRITE "${tree}/src/stray/c.cpp" "")
file(WRITE "${tree}/kernels/dense/d.cu" "#include <warpfuzz/case.hpp>\n")
file(WRITE "${tree}/properties/e.cpp" "#include \"warpfuzz/case.hpp\"\n#include \"cases/recorder.hpp\"\n")
file(WRITE "${tree}/oracles/f.cpp" "#include \"dense/d.cuh\"\n")
add_test(NAME Layers.AWrongIncludeIsNamed COMMAND "${CMAKE_COMMAND}" "-DROOT=${tree}" -P "${check}")
set_tests_properties(Layers.AWrongIncludeIsNamed PROPERTIES PASS_REGULAR_EXPRESSION
  "d.cu includes warpfuzz/.*f.cpp includes kernels/.*e.cpp includes cases/.*h.cpp names the checker.*b.cpp includes device/.*g.cpp includes the CUDA header.*a.cpp includes backend/.*src/stray is in no layer.*8 mistakes")
