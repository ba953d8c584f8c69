find_package(rapidcheck REQUIRED)
pvrdma_add_tests(transport pvrdma::sim rapidcheck)
