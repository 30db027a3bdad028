find_program(A64_AS aarch64-linux-gnu-as REQUIRED)
find_program(A64_OBJCOPY aarch64-linux-gnu-objcopy REQUIRED)

glassbox_tests(cpu glassbox_cpu)
target_compile_definitions(test_cpu PRIVATE A64_AS="${A64_AS}" A64_OBJCOPY="${A64_OBJCOPY}")
