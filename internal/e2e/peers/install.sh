#!/usr/bin/env bash
# Installs one set of peers, "servers" (the default), "python" or "inspector", at
# the versions that it pins. The folder is $MCPLOUPE_PEERS, or else .tools/peers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../../.." && pwd)
peers=${MCPLOUPE_PEERS:-$root/.tools/peers}
set=${1:-servers}
export PATH=$peers/node/bin:$PATH

mkdir -p "$peers/$set"
if [[ $set == python ]]; then
  cp "$here/python"/* "$peers/python/"
  cd "$peers/python"
  if ! cmp -s environment.yml env/.installed; then
    rm -rf env
    micromamba create --quiet --yes --prefix "$PWD/env" --file environment.yml
    cp environment.yml env/.installed
  fi
  exit
fi

cp "$here/$set"/{.npmrc,*} "$peers/$set/"
cd "$peers/$set"
if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed
fi

if [[ $set == servers ]]; then
  go build -C "$root" -o "$peers/bin/" github.com/modelcontextprotocol/go-sdk/conformance/everything-server
fi
