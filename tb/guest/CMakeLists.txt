pvrdma_add_tests(guest CLI pvrdma_guest)
