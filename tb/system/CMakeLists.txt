pvrdma_add_tests(system pvrdma_study)
