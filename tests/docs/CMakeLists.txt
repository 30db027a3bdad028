glassbox_python_tests()
