pvrdma_add_tests(dma)
