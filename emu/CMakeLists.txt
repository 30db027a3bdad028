glassbox_layer(emu)
target_link_libraries(glassbox_emu PUBLIC glassbox_ir)
