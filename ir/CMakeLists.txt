find_package(asmjit REQUIRED)

glassbox_layer(ir)
target_link_libraries(glassbox_ir PUBLIC fmt::fmt PRIVATE asmjit::asmjit)

# Generated code calls these without saving a vector register.
set_source_files_properties(softfloat/extended_shortcuts.cpp PROPERTIES COMPILE_OPTIONS
                            "-mgeneral-regs-only;-fno-sanitize=all")
