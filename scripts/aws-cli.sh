#!/usr/bin/env bash
# Prints the path of an AWS CLI. If there is none on the PATH that is recent enough, it installs one into .tools/.
set -euo pipefail
cd "$(dirname "$0")/.."

version=1.45.11
venv=$PWD/.tools/aws-cli

print_if_found() {
  local candidate
  while read -r candidate; do
    # The newest of the commands that we print. Asking for its skeleton calls nothing.
    if "$candidate" redshift describe-integrations --generate-cli-skeleton >/dev/null 2>&1; then
      echo "$candidate"
      exit 0
    fi
  done < <(type -aP aws; echo "$venv/bin/aws")
}

print_if_found
if python3 -m venv "$venv" >&2 && "$venv/bin/pip" install --quiet "awscli==$version" >&2; then
  print_if_found
fi

echo "Found no recent AWS CLI, and pip could not install one. Put one on the PATH." >&2
exit 1
