# The BIOS that Bochs runs for glassbox-fuzz, and where in its RAM the cases and their results lie.
find_program(NASM nasm REQUIRED)
set(monitor ${CMAKE_CURRENT_BINARY_DIR}/monitor.bin)
set(places BATCH=0x200000 RESULTS=0x3000000 PROGRESS_MARK=0x7e)
list(TRANSFORM places PREPEND -D OUTPUT_VARIABLE flags)
add_custom_command(OUTPUT ${monitor} DEPENDS x86_system/monitor.asm
    COMMAND ${NASM} -Werror ${flags} -o ${monitor} ${CMAKE_CURRENT_LIST_DIR}/monitor.asm)
target_sources(glassbox-fuzz PRIVATE ${monitor})
set_source_files_properties(x86_system/bochs.cpp PROPERTIES COMPILE_DEFINITIONS "MONITOR_ROM=\"${monitor}\";${places}")
