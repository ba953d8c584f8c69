pvrdma_add_tests(abi)
