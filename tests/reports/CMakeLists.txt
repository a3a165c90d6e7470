warpfuzz_add_test(reports_test SOURCES documents_test.cpp library_headers_test.cpp records_test.cpp reports_test.cpp
                  LIBRARIES warpfuzz_documents nlohmann_json::nlohmann_json)
