glassbox_tests(debug glassbox_devices)
add_dependencies(test_debug roms sectors x86_roms aarch32_roms)
target_compile_definitions(test_debug PRIVATE ROM_FOLDER="${PROJECT_BINARY_DIR}/roms-test/")
add_test(NAME debian_stepping COMMAND test_debug [debian])
