find_program(A64_AS aarch64-linux-gnu-as REQUIRED)
find_program(A64_OBJCOPY aarch64-linux-gnu-objcopy REQUIRED)
find_program(A32_AS arm-linux-gnueabihf-as REQUIRED)
find_program(A32_OBJCOPY arm-linux-gnueabihf-objcopy REQUIRED)

glassbox_tests(cpu glassbox_cpu)
target_compile_definitions(test_cpu PRIVATE A64_AS="${A64_AS}" A64_OBJCOPY="${A64_OBJCOPY}"
    A32_AS="${A32_AS}" A32_OBJCOPY="${A32_OBJCOPY}")
