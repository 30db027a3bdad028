glassbox_layer(cpu)
target_link_libraries(glassbox_cpu PUBLIC glassbox_emu)

find_package(zydis REQUIRED)
target_link_libraries(glassbox_cpu PUBLIC Zydis::Zydis)
