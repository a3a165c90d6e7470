add_library(warpfuzz_ptx STATIC body_parser.cpp declarations.cpp fat_binary.cpp lexer.cpp module_parser.cpp types.cpp)
target_link_libraries(warpfuzz_ptx PUBLIC warpfuzz_common PRIVATE PkgConfig::zstd PkgConfig::lz4)
