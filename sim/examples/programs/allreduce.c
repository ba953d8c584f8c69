// Times MPI_Allreduce at a few sizes, and checks every element of the result.
//
//   mpicc -O2 allreduce.c -o allreduce
//   pvrdma-sim exec --nodes 8 -- mpiexec -n 8 ./allreduce [LARGEST_BYTES]

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRounds = 4 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const long most = (argc > 1 ? atol(argv[1]) : 256 * 1024) / (long)sizeof(long);
  long* own = calloc(most + 1, sizeof(long));
  long* sum = calloc(most + 1, sizeof(long));

  if (rank == 0) printf("%d ranks\n%10s %12s\n", ranks, "bytes", "us");
  long wrong = 0;
  for (long count = 1; count <= most; count *= 32) {
    double seconds = 0;
    // The first round also connects the ranks and registers the buffers, so it is not timed.
    for (int round = 0; round <= kRounds; ++round) {
      for (long i = 0; i < count; ++i) own[i] = (i + round) * (rank + 1);
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      MPI_Allreduce(own, sum, (int)count, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
      if (round > 0) seconds += MPI_Wtime() - start;
      for (long i = 0; i < count; ++i) wrong += sum[i] != (i + round) * ranks * (ranks + 1) / 2;
    }
    double slowest = 0;
    MPI_Reduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%10ld %12.3f\n", count * (long)sizeof(long), 1e6 * slowest / kRounds);
  }

  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld wrong values\n", wrong);
  free(own);
  free(sum);
  MPI_Finalize();
  return wrong != 0;
}
