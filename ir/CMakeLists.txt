find_package(asmjit REQUIRED)

glassbox_layer(ir)
target_link_libraries(glassbox_ir PUBLIC fmt::fmt PRIVATE asmjit::asmjit)
