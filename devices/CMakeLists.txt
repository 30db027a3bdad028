pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
find_package(ZLIB REQUIRED)
find_library(FDT_LIBRARY fdt REQUIRED)

glassbox_layer(devices)
target_link_libraries(glassbox_devices PUBLIC glassbox_emu PRIVATE glassbox_cpu PkgConfig::libelf ZLIB::ZLIB
    ${FDT_LIBRARY})
