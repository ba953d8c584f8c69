# The RTL slice, its transactor and its bench.
