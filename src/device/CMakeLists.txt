file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_device OBJECT ${sources})
target_link_libraries(warpfuzz_device
  PUBLIC warpfuzz_emulator warpfuzz_gpu Threads::Threads PkgConfig::dw)
