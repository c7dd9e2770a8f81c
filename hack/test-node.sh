#!/usr/bin/env bash
# Plays the situations of internal/test/realnode on a real node, then holds the library against the new recordings.
#
#   hack/test-node.sh [-record] [TEST FLAGS]     -record keeps them; -test.run=TestRecord/together/pull plays a few
#
# Needs root and Debian 12, for the reasons in hack/real-node.sh. Only the recorder runs inside the node's namespaces.
set -euo pipefail
cd "$(dirname "$0")/.."
export LAB=${LAB:-${TMPDIR:-/tmp}/workloadkit-node}
kept=internal/test/realnode/testdata

record=false
if [ "${1:-}" = -record ]; then record=true && shift; fi
[ "$(id -u)" = 0 ] || { echo "This needs root, to write the uid map of the node's user namespace." >&2; exit 1; }

# The node's user has to read the script, and may be unable to enter the checkout.
install -D -m 755 hack/real-node.sh "$LAB/real-node.sh"
node=$LAB/real-node.sh
if [ ! -x "$LAB/bin/registry" ]; then
	apt-get update -qq
	assets=$(hack/control-plane.sh 1.34)
	ASSETS=$assets "$node" prepare
fi
go test -c -tags node -o "$LAB/bin/realnode.test" ./internal/test/realnode

"$node" up
trap '"$node" down' EXIT
"$node" in realnode.test -test.parallel 30 -test.timeout 40m -out "$LAB/logs" "$@"
"$node" down

# A situation that was not played keeps its earlier recording.
cp -n "$kept"/*.jsonl "$LAB/logs/"
if $record; then cp "$LAB"/logs/*.jsonl "$kept/"; fi
WORKLOADKIT_RECORDINGS=$LAB/logs go test -count 1 ./readiness -run OnARealNode
