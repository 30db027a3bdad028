find_package(Catch2 2.13 REQUIRED)

# Tests spend their time in the product, so their own code is compiled for build speed.
add_compile_options(-O0)

add_library(glassbox_test_main STATIC main.cpp)
target_link_libraries(glassbox_test_main PUBLIC Catch2::Catch2)

# Makes the program test_NAME from every source file under the current folder.
function(glassbox_tests name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE glassbox_test_main ${ARGN})
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
