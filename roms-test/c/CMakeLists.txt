add_custom_command(OUTPUT small-kernel.elf DEPENDS small-kernel.c
    COMMAND ${GUEST_CC} -x c ${CMAKE_CURRENT_SOURCE_DIR}/small-kernel.c -o small-kernel.elf
        -m32 -O2 -g -Wall -Wextra -fno-toplevel-reorder -fno-reorder-functions
        -ffreestanding -fno-pie -fno-stack-protector -fcf-protection=none -nostdlib -static
        -Wl,-N,-Ttext=0x100000,--build-id=none,--no-warn-rwx-segments)
add_custom_target(c_roms ALL DEPENDS small-kernel.elf)
