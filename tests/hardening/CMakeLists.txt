add_library(glassbox_fuzz_targets STATIC target.cpp parsers.cpp machines.cpp machine_rows.cpp
    storage_rows.cpp guest_code.cpp folders.cpp)
target_link_libraries(glassbox_fuzz_targets PUBLIC glassbox_frontend glassbox_cpu)
target_compile_definitions(glassbox_fuzz_targets PRIVATE ROMS="${PROJECT_BINARY_DIR}/roms-test"
    SAMPLES="${PROJECT_SOURCE_DIR}/tests")
target_compile_options(glassbox_fuzz_targets PRIVATE -O1)
add_dependencies(glassbox_fuzz_targets roms pc_guests source_roms)

add_executable(test_hardening seeded_test.cpp)
target_link_libraries(test_hardening PRIVATE glassbox_test_main glassbox_fuzz_targets)
target_precompile_headers(test_hardening REUSE_FROM glassbox_test_headers)
add_test(NAME hardening COMMAND test_hardening)

# It needs clang's libFuzzer, so only scripts/fuzz builds it.
add_executable(fuzz EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(fuzz PRIVATE glassbox_fuzz_targets)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
