pvrdma_add_tests(host pvrdma::sim)
