# Each NAME.asm becomes the boot sector NAME.img, with its symbols and source lines in NAME.elf.
find_program(NASM nasm REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.asm)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_custom_command(
        OUTPUT ${name}.o ${name}.elf ${name}.img
        COMMAND ${NASM} -f elf64 -g -I ${CMAKE_CURRENT_SOURCE_DIR} ${source} -o ${name}.o
        COMMAND ld -N -Ttext 0x7c00 --no-warn-rwx-segments ${name}.o -o ${name}.elf
        COMMAND objcopy -O binary ${name}.elf ${name}.img
        DEPENDS ${source} sector.inc)
    list(APPEND sectors ${name}.img)
endforeach()
add_custom_target(sectors ALL DEPENDS ${sectors})
