glassbox_tests(ir glassbox_ir mpfr)
