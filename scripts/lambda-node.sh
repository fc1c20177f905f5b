#!/usr/bin/env bash
# Prints the path of the Node that Lambda runs. If there is none on the PATH, it installs one into .tools/.
set -euo pipefail
cd "$(dirname "$0")/.."

major=24
from_conda=$PWD/.tools/conda-node
from_npm=$PWD/.tools/npm-node

print_if_found() {
  local candidate
  while read -r candidate; do
    if [[ $("$candidate" --version 2>/dev/null) == "v$major."* ]]; then
      echo "$candidate"
      exit 0
    fi
  done < <(type -aP node; printf '%s\n' "$from_conda/bin/node" "$from_npm/node_modules/node/bin/node")
}

print_if_found
mkdir -p .tools

if command -v micromamba >/dev/null; then
  micromamba create -y -q -p "$from_conda" --override-channels -c conda-forge "nodejs=$major" >.tools/conda.log 2>&1 ||
    echo "conda-forge gave no Node $major for this machine (see .tools/conda.log), so it comes from npm." >&2
  print_if_found
fi

# A community repackaging of the official binaries, and so the last resort.
npm install --prefix "$from_npm" --no-audit --no-fund "node@$major.24.0" >&2
print_if_found

echo "Found no Node $major. Put one on the PATH." >&2
exit 1
