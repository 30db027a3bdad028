# It needs clang's libFuzzer, so only scripts/fuzz-ir builds it.
add_executable(fuzz_ir EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(fuzz_ir PRIVATE glassbox_ir)
target_link_options(fuzz_ir PRIVATE -fsanitize=fuzzer)
