# A benchmark, and no test. docs/reference/performance.md has its figures.
pkg_check_modules(unicorn REQUIRED IMPORTED_TARGET unicorn)
add_executable(library_speed main.cpp)
target_link_libraries(library_speed PRIVATE glassbox_library PkgConfig::unicorn fmt::fmt)
target_compile_options(library_speed PRIVATE -O2)
set_target_properties(library_speed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
