# The guest that `glassbox debug` has built in.
find_program(NASM nasm REQUIRED)

set(guest ${CMAKE_CURRENT_BINARY_DIR}/demo.elf)
add_custom_command(OUTPUT ${guest} DEPENDS start.asm demo.c devices.c demo.inc
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${NASM} -f elf64 -g -F dwarf start.asm -o ${guest}.o
    COMMAND ${CMAKE_CXX_COMPILER} ${guest}.o -x c demo.c -x c devices.c -o ${guest}
        -Og -g -Wall -Wextra -fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=. -march=x86-64
        -ffreestanding -fno-pie -fno-stack-protector -fcf-protection=none -mno-red-zone -nostdlib -static
        -Wl,-N,-Ttext=0x100000,--build-id=none,--no-warn-rwx-segments)
add_custom_target(demo_guest DEPENDS ${guest})
