cmake_minimum_required(VERSION 3.25)
project(glassbox_examples LANGUAGES CXX)

find_package(glassbox 0.1 REQUIRED)

foreach(example call_function fuzz_loop)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE glassbox::glassbox)
endforeach()
