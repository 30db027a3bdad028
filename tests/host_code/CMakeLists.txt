if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    glassbox_python_tests()
endif()
