glassbox_tests(api glassbox_library fmt::fmt)
target_compile_definitions(test_api PRIVATE ROMS="${PROJECT_BINARY_DIR}/roms-test")

# These build against the installed package too, in test_package.py.
foreach(example call_function fuzz_loop)
    add_executable(${example} ${PROJECT_SOURCE_DIR}/examples/${example}.cpp)
    target_link_libraries(${example} PRIVATE glassbox_library)
endforeach()
