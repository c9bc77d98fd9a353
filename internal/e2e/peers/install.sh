#!/usr/bin/env bash
# Installs one set of peers, "servers" (the default) or "inspector", at the
# versions in its lock file. The folder is $MCPLOUPE_PEERS, or else .tools/peers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
peers=${MCPLOUPE_PEERS:-$root/.tools/peers}
set=${1:-servers}
export PATH=$peers/node/bin:$PATH

mkdir -p "$peers/$set"
cp "$here/$set"/{.npmrc,*} "$peers/$set/"
cd "$peers/$set"
if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed
fi

if [[ $set == servers ]]; then
  go build -C "$root" -o "$peers/bin/" github.com/modelcontextprotocol/go-sdk/conformance/everything-server
fi
