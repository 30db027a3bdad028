find_package(asmjit REQUIRED)
find_package(zydis REQUIRED)

glassbox_layer(ir)
target_link_libraries(glassbox_ir PUBLIC fmt::fmt PRIVATE asmjit::asmjit Zydis::Zydis)

# Generated code calls these without saving a vector register.
set_source_files_properties(softfloat/extended_shortcuts.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-mgeneral-regs-only;-fno-sanitize=all")
