pvrdma_add_tests(study pvrdma_study)
