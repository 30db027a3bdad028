find_package(nlohmann_json 3 REQUIRED)
find_package(PNG REQUIRED)

glassbox_layer(frontend "/frontend/gui/(guest|panes|shell)/")
target_link_libraries(glassbox_frontend PUBLIC glassbox_devices PRIVATE nlohmann_json::nlohmann_json PNG::PNG)
set_source_files_properties(cli/commands.cpp PROPERTIES COMPILE_DEFINITIONS GLASSBOX_VERSION="${PROJECT_VERSION}")

add_executable(glassbox cli/main.cpp)
target_link_libraries(glassbox PRIVATE glassbox_frontend)
set_target_properties(glassbox PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(system x86_64 i386 aarch64)
    add_custom_command(TARGET glassbox POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E create_symlink glassbox ${PROJECT_BINARY_DIR}/glassbox-system-${system})
endforeach()
