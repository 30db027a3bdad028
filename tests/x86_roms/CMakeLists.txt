glassbox_tests(x86_roms glassbox_devices)
add_dependencies(test_x86_roms x86_roms)
target_compile_definitions(test_x86_roms PRIVATE ROM_FOLDER="${PROJECT_BINARY_DIR}/roms-test/x86/")
