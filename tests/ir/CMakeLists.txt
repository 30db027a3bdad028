glassbox_tests(ir glassbox_ir mpfr)
set_source_files_properties(reference_test.cpp PROPERTIES COMPILE_DEFINITIONS SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
