pvrdma_add_tests(tools pvrdma::tools)
