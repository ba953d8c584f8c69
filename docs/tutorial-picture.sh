#!/bin/bash
# Redraws tutorial.png: the chart of stages from the tutorial's sweep.
set -euo pipefail
docs=$(dirname "$(realpath "$0")")
# shellcheck source=cmake/setup.sh
source "$docs/../cmake/setup.sh"
install_groups browser
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

cd "$docs/../sim/examples/tutorial"
../../run sweep write_lat -s 64 --out "$out" \
  --vary preset=pvrdma,doorbell_index.toml,wqe_push.toml,inline.toml
echo '<style>section > * { display: none } body { margin: 12px }
  body > section > .wide:nth-of-type(2) { display: block }</style>' >>"$out/report.html"

flags=(--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync
  --disable-component-update --disable-quic --hide-scrollbars --user-data-dir="$out/profile")
((EUID != 0)) || flags+=(--no-sandbox)
chromium "${flags[@]}" --window-size=1100,280 --force-device-scale-factor=1.5 \
  --screenshot="$docs/tutorial.png" "file://$out/report.html" 2>/dev/null
