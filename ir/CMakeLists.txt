find_package(asmjit REQUIRED)
find_package(zydis REQUIRED)
# Intel's decimal library, in the build that passes operands, rounding and flags as plain arguments.
find_library(DECIMAL_FLOAT bidgcc000 REQUIRED)

glassbox_layer(ir)
target_link_libraries(glassbox_ir PUBLIC fmt::fmt PRIVATE asmjit::asmjit Zydis::Zydis ${DECIMAL_FLOAT})

# Generated code calls these without saving a vector register. Clang cannot read the standard headers with the
# x87 off as well.
set_source_files_properties(softfloat/extended_shortcuts.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "$<IF:$<CXX_COMPILER_ID:Clang>,-mno-sse,-mgeneral-regs-only>;-O2;-fno-sanitize=all")
