# Each NAME.asm becomes the BIOS image NAME.bin, with the listing NAME.lst.
find_program(NASM nasm REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.asm)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_custom_command(
        OUTPUT ${name}.bin ${name}.lst
        COMMAND ${NASM} -Werror -I ${CMAKE_CURRENT_SOURCE_DIR} ${source} -o ${name}.bin -l ${name}.lst
        DEPENDS ${source} checks.inc nmi_shadow.inc rom.inc)
    list(APPEND images ${name}.bin)
endforeach()
add_custom_target(x86_roms ALL DEPENDS ${images})
