find_package(warpfuzz REQUIRED)
warpfuzz_add_property_binary(tangled SOURCES properties.cpp LIBRARIES tangled::filters -lcuda LIBFUZZER
                             TEST_ARGUMENTS --cases 7)
