#!/bin/sh
# demo.sh HEAPWATCH SHOP.dll ADDRESS: the running part of `make demo`.
set -eu
heapwatch=$1 shop=$2 address=$3

case $address in
127.* | localhost* | '[::1]'*) exposure= ;;
*)
	exposure=--insecure-http
	echo "== $address is not loopback: the demo serves plain HTTP there, guarded by its token" >&2
	;;
esac

state=$(mktemp -d "${TMPDIR:-/tmp}/heapwatch-demo.XXXXXX")
daemon=
finish() {
	trap '' INT TERM HUP
	[ -z "$daemon" ] || { kill "$daemon" 2>/dev/null && wait "$daemon"; } || true
	rm -rf "$state"
}
trap finish EXIT
trap 'exit 0' INT TERM HUP

"$heapwatch" run --listen "$address" $exposure --state-dir "$state" --interval 5s --max-disk 512MB \
	--record identity,allocations,unmanaged -- .tools/dotnet-sdk/dotnet "$shop" >/dev/null &
daemon=$!

until link=$("$heapwatch" link --state-dir "$state" 2>/dev/null); do
	kill -0 "$daemon" 2>/dev/null || break
	sleep 0.2
done
[ -z "$link" ] || printf '\nThe shop is leaking. Open the dashboard, and press Ctrl-C here to stop:\n\n    %s\n\n' "$link"
wait "$daemon"
