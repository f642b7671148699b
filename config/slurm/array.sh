#!/usr/bin/env bash
# Submits a job array of shards, and a job that waits for them and merges them.
#
#   ./array.sh SHARDS CONFIG... [SCAN...] [-- OPTIONS OF sbatch]
#
# A config's name ends in .toml. With scans, each task indexes its shard of every scan, and prepares
# the phases only once. The results of NAME.toml are NAME-STEM.h5 for each scan STEM.ENDING, or
# NAME.h5 without scans.
#
# Run it again after a failure: finished results, shards and saved tiles are kept.
set -euo pipefail

export SHARDS=$1
shift
configs=() scans=()
while (($# > 0)) && [[ $1 != -- ]]; do
  if [[ $1 == *.toml || ${#configs[@]} == 0 ]]; then configs+=("$1"); else scans+=("$1"); fi
  shift
done
options=("${@:2}")

# What {scan} stands for.
scan_name() {
  local file
  file=$(basename "$1")
  if [[ -d $1 ]]; then echo "$file"; else echo "${file%.*}"; fi
}

for config in "${configs[@]}"; do
  name=${config%.toml}
  output=$name.h5 unfinished=() results=()
  ((${#scans[@]} == 0)) || output="$name-{scan}.h5"
  for scan in "${scans[@]:-}"; do
    result=$name${scan:+-$(scan_name "$scan")}
    [[ -e $result.h5 ]] && echo "$result.h5 exists; skipped" && continue
    results+=("$result")
    [[ -z $scan ]] || unfinished+=("$scan")
  done
  ((${#results[@]} > 0)) || continue
  array=$(sbatch --parsable "${options[@]}" --array="0-$((SHARDS - 1))" \
    "$(dirname "$0")/one-node.sh" "$config" "${unfinished[@]}" --set "output.file=$output")
  # It runs after a failure too, so that one bad scan does not hold up the others.
  sbatch --job-name=kikudex-merge --mem=4G --time=1:00:00 "${options[@]}" --cpus-per-task=1 \
    --dependency="afterany:${array%%;*}" <<END
#!/usr/bin/env bash
code=0
for result in ${results[@]@Q}; do
  kikudex merge "\$result".shard-*-of-$SHARDS.h5 -o "\$result.h5" || code=\$?
done
exit \$code
END
done
