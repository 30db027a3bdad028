# libglassbox, which exports what glassbox.h declares and nothing else.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(glassbox_library SHARED ${sources})
target_link_libraries(glassbox_library PRIVATE glassbox_frontend)
target_precompile_headers(glassbox_library REUSE_FROM glassbox_headers)
target_compile_features(glassbox_library INTERFACE cxx_std_20)
target_link_options(glassbox_library PRIVATE LINKER:--wrap=stderr
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

configure_file(glassbox.h include/glassbox/glassbox.h COPYONLY)
target_include_directories(glassbox_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(glassbox_library PROPERTIES OUTPUT_NAME glassbox EXPORT_NAME glassbox DEFINE_SYMBOL ""
    VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
