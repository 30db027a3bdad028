# The host is the oracle for x86.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    return()
endif()
find_library(UNICORN unicorn REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(glassbox-fuzz ${sources} ../ir/edge_values.cpp)
target_compile_options(glassbox-fuzz PRIVATE -O2)
target_precompile_headers(glassbox-fuzz REUSE_FROM glassbox_headers)
target_link_libraries(glassbox-fuzz PRIVATE glassbox_frontend ${UNICORN})
set_target_properties(glassbox-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
glassbox_python_tests()
