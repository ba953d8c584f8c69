pvrdma_add_tests(waves CLI pvrdma_waves)
