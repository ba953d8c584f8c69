pvrdma_add_tests(device pvrdma::sim)
