# The windows, as a module that gui.cpp loads. The program lends it the emulator.
pkg_check_modules(window REQUIRED IMPORTED_TARGET sdl2 imgui vterm gl freetype2 x11)
find_file(GLASSBOX_FONT DejaVuSansMono.ttf PATHS /usr/share/fonts/truetype/dejavu REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS guest/*.cpp panes/*.cpp shell/*.cpp)
add_library(glassbox_window MODULE ${sources})
target_include_directories(glassbox_window PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(glassbox_window PRIVATE PkgConfig::window fmt::fmt)
# It waits for a person, so it is compiled for build speed.
target_compile_options(glassbox_window PRIVATE -Og)
target_precompile_headers(glassbox_window PRIVATE <algorithm> <condition_variable> <deque> <filesystem> <functional>
    <map> <memory> <thread> <variant> <vector> <fmt/format.h> <SDL.h> <imgui.h>)
set_target_properties(glassbox_window PROPERTIES
    PREFIX "" OUTPUT_NAME glassbox-window LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    VISIBILITY_INLINES_HIDDEN ON)
glassbox_embed(glassbox_window ${GLASSBOX_FONT})
