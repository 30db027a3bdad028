cmake_minimum_required(VERSION 3.25)
project(glassbox VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(GLASSBOX_TESTS "Build the tests" ON)
option(GLASSBOX_WERROR "Treat warnings as errors" ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GLASSBOX_WERROR}>:-Werror>)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
    add_link_options(-fuse-ld=mold)
endif()

find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

# Makes the library glassbox_NAME from every source file under the current folder, but for those that match a
# further argument.
function(glassbox_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    foreach(pattern "/main\\.cpp$" ${ARGN})
        list(FILTER sources EXCLUDE REGEX ${pattern})
    endforeach()
    add_library(glassbox_${name} STATIC ${sources})
    target_include_directories(glassbox_${name} PUBLIC ${PROJECT_SOURCE_DIR})
endfunction()

add_subdirectory(ir)
add_subdirectory(emu)
add_subdirectory(cpu)
add_subdirectory(devices)
add_subdirectory(frontend)

if(GLASSBOX_TESTS)
    enable_testing()
    add_subdirectory(roms-test)
    add_subdirectory(tests)
endif()
