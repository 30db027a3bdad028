find_package(asmjit REQUIRED)
find_package(zydis REQUIRED)
# Intel's decimal library, in the build that passes operands, rounding and flags as plain arguments.
find_library(DECIMAL_FLOAT bidgcc000 REQUIRED)

glassbox_layer(ir)
target_link_libraries(glassbox_ir PUBLIC fmt::fmt PRIVATE asmjit::asmjit Zydis::Zydis ${DECIMAL_FLOAT})

