glassbox_layer(cpu)
target_link_libraries(glassbox_cpu PUBLIC glassbox_emu)
