pvrdma_add_tests(core)
