glassbox_tests(arm_roms glassbox_devices)
add_dependencies(test_arm_roms aarch32_roms)
target_compile_definitions(test_arm_roms PRIVATE ROM_FOLDER="${PROJECT_BINARY_DIR}/roms-test/aarch32/")
