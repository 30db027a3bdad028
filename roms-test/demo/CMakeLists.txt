# The guest that `glassbox debug` has built in. It does without NASM, which would write the source's full path
# into the DWARF.
set(guest ${CMAKE_CURRENT_BINARY_DIR}/demo.elf)
add_custom_command(OUTPUT ${guest} DEPENDS start.s demo.c devices.c demo.inc
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${GUEST_CC} start.s -x c demo.c -x c devices.c -o ${guest}
        -Og -g -Wall -Wextra -fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=. -march=x86-64
        -ffreestanding -fno-pie -fno-stack-protector -fcf-protection=none -mno-red-zone -nostdlib -static
        -Wl,-N,-Ttext=0x100000,--build-id=none,--no-warn-rwx-segments)
add_custom_target(demo_guest DEPENDS ${guest})
