find_package(ZLIB REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

glassbox_layer(emu)
target_link_libraries(glassbox_emu PUBLIC glassbox_ir PRIVATE ZLIB::ZLIB PkgConfig::xxhash)
