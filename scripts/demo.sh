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

quoted() {
	case $1 in
	*[!A-Za-z0-9/._-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
	*) printf %s "$1" ;;
	esac
}

# The log has a line for each snapshot, which would soon push the link off the screen.
log=$state/demo.log
"$heapwatch" run --listen "$address" $exposure --state-dir "$state" --interval 5s --max-disk 512MB --allow-values \
	--token-command "$(quoted "$(realpath "$heapwatch")") token --values --state-dir $(quoted "$state")" \
	--record identity,allocations,unmanaged -- .tools/dotnet-sdk/dotnet "$shop" >"$log" 2>&1 &
daemon=$!

until link=$("$heapwatch" link --values --state-dir "$state" 2>/dev/null); do
	kill -0 "$daemon" 2>/dev/null || break
	sleep 0.2
done
[ -z "$link" ] || cat <<TEXT

The shop is leaking, and the first findings take about 20 seconds. Open the dashboard:

    $link

After the findings on Summary, try these tabs:

    Async      payments that wait for a bank that never answers
    Threads    the packers, and what their stacks hold
    GC         what the shop's short-lived objects cost
    Waste      empty lists and duplicate strings in the search cache
    Classes    open Shop.SearchResult and take a snapshot with values: which keys fill that cache?

For curl, as in docs/find-a-leak.md:

    export HEAPWATCH_TOKEN=${link##*#token=}

The log is $log. Press Ctrl-C here to stop.
TEXT
wait "$daemon" || {
	tail "$log" >&2
	exit 1
}
