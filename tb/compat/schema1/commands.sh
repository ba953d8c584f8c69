# shellcheck shell=sh
# The release ran these to write results/ and sweep/, and the test runs them again.
mkdir results
one_table() { awk 'NR == 1 || !/^test,/'; }
mine=--preset=presets/connectx5.toml

for words in --version --help -h help "tour --help" "verify -h"; do
  # shellcheck disable=SC2086
  "$SIM" $words
done

"$SIM" params $mine --csv results/params.csv --json results/params.json
for preset in connectx3 pcie-hsw fitted; do
  "$SIM" params --preset presets/$preset.toml --csv - | cut -d, -f1,3 >results/$preset.csv
done
for preset in presets/*.toml examples/tutorial/*.toml inputs/lab.toml \
  pvrdma connectx3 connectx5 pcie-hsw; do
  "$SIM" run read_lat -n 2 --preset "$preset" --csv -
done | one_table >results/presets.csv

for test in ib_send_lat send_lat write_lat read_lat atomic_lat send_bw write_bw read_bw atomic_bw \
  dma_lat dma_bw; do
  "$SIM" run $test -n 5 --csv -
done | one_table >results/tests.csv
for example in examples/*.toml; do
  "$SIM" run "$example" --csv -
done | one_table | cut -d, -f1-4,6 >results/examples.csv # A flow's mean size is a figure.

"$SIM" run inputs/every-key.toml --set flow.rpc.count=6 --set nodes=3 --dump \
  --json results/every-key.json
"$SIM" run send_bw $mine --slice lockstep --seed 7 --set size=32 --set iters=8 --set transport=UD \
  --set mtu=512 --set qps=2 --set tx_depth=16 --set rx_depth=64 --set post_list=4 --set cq_mod=2 \
  --set inline=32 --set events=on --set bidirectional=on --set warmup=4 --set all=off \
  --json results/send-keys.json
"$SIM" run atomic_bw --set atomic_type=CMP_AND_SWAP --set outs=2 --set qp_timeout=9 \
  --set duration=10us --set loopback=on --set cq_mod=1 --set warmup=1 --json results/atomic-keys.json
"$SIM" run dma_bw -n 5 --set direction=write --warmup 1 --json results/dma-keys.json
"$SIM" run write_lat -n 1 --warmup 0 --timeline results/timeline.json
"$SIM" run write_bw -n 1 -Q 1 --warmup 0 --set link.loss=100% --json results/failed.json ||
  [ $? = 1 ]

"$SIM" explain dma_lat -n 2 --warmup 1 $mine --json results/explain.json --csv results/explain.csv
"$SIM" calibrate inputs/perftest.txt --check --csv results/perftest.csv
"$SIM" calibrate inputs/measurements.csv --system lab --check --csv results/measurements.csv

# As on Slurm: a task for each point, and then the command that collects them.
for task in "--slurm-task 0" "--slurm-task 1" ""; do
  # shellcheck disable=SC2086
  "$SIM" sweep read_lat -n 2 --warmup 1 $mine --vary pcie.gen=3,4 --out sweep $task
done
