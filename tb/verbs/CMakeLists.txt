pvrdma_add_tests(verbs pvrdma::sim)
