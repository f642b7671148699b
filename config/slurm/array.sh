#!/usr/bin/env bash
# Submits each scan as a job array of shards, and a merge that waits for them. NAME.toml gives NAME.h5.
#
#   ./array.sh SHARDS CONFIG... [-- OPTIONS OF sbatch]
#
# Run it again after a failure: finished shards and saved tiles are kept.
set -euo pipefail

export SHARDS=$1
shift
configs=()
while (($# > 0)) && [[ $1 != -- ]]; do
  configs+=("$1")
  shift
done
options=("${@:2}")

for config in "${configs[@]}"; do
  name=${config%.toml}
  [[ -e $name.h5 ]] && echo "$name.h5 exists; skipped" && continue
  array=$(sbatch --parsable "${options[@]}" --array="0-$((SHARDS - 1))" \
    "$(dirname "$0")/one-node.sh" "$config" --set "output.file=$name.h5")
  sbatch --job-name=kikudex-merge --mem=4G --time=1:00:00 "${options[@]}" --cpus-per-task=1 \
    --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes <<END
#!/usr/bin/env bash
kikudex merge ${name@Q}.shard-*-of-$SHARDS.h5 -o ${name@Q}.h5
END
done
