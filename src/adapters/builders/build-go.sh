#!/bin/sh
# Builds a package in Fission's Go builder, whose own command downloads what is vendored, and knows one module only.
# `module` is the function's place among the other modules under _fission/tree, and `workspace` that of their go.work.
set -eu
tree=$SRC_PKG/_fission/tree
module=$tree/$(cat "$SRC_PKG/_fission/module")
mkdir -p "$module"
find "$SRC_PKG" -mindepth 1 -maxdepth 1 ! -name _fission -exec cp -R {} "$module/" \;

export GOWORK=off
if [ -f "$SRC_PKG/_fission/workspace" ]; then
  GOWORK=$(cd "$tree/$(cat "$SRC_PKG/_fission/workspace")" && pwd)/go.work
fi
cd "$module"
exec go build -buildmode=plugin -o "$DEPLOY_PKG" .
