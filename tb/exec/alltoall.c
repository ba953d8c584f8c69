// Prints the microseconds of an MPI_Alltoall of 128 KiB for each pair, after one to warm up.

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kBytes = 128 * 1024 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  char* sent = calloc(ranks, kBytes);
  char* received = calloc(ranks, kBytes);
  double seconds = 0;
  for (int round = 0; round < 2; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    MPI_Alltoall(sent, kBytes, MPI_CHAR, received, kBytes, MPI_CHAR, MPI_COMM_WORLD);
    seconds = MPI_Wtime() - start;
  }
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) printf("%.3f\n", 1e6 * seconds);
  free(sent);
  free(received);
  return MPI_Finalize();
}
