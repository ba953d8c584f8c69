# Hosts, fabric, workloads and the command line.
