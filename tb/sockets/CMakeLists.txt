pvrdma_add_tests(sockets pvrdma::sim)
