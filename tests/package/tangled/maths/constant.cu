extern "C" const char* const __gmp_version;

// It links only if the imported target's library does.
int imported_definition() { return __gmp_version[0] != '\0' ? FROM_IMPORT : 0; }
