pvrdma_add_tests(posix)
