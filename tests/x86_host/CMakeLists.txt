# The host is the oracle here.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-O1)
    glassbox_tests(x86_host glassbox_cpu)
    set_target_properties(test_x86_host PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
    target_sources(test_x86_host PRIVATE ../ir/edge_values.cpp)
endif()
