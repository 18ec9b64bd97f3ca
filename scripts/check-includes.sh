#!/bin/sh
# Checks that includes point only down the order in docs/architecture.md, and that each library
# stays in its place.
set -eu
cd "$(dirname "$0")/.."

grep -rnE --include='*.[ch]' '^#\s*include' collectors daemon | awk -F: '
BEGIN {
	levels = split("base,model,process regions pages diagnostics heap allocations unmanaged," \
		"analysis protocol,warden tracer walker dump_reader layout_reader inspector identifier http_client warden_client store export,watch,api,cli", names, ",")
	for (level = 1; level <= levels; level++)
		for (i = split(names[level], modules, " "); i; i--)
			rank[modules[i]] = level
	collector = rank["heap"]
	home["jansson.h"] = " api cli "; home["microhttpd.h"] = " api "; home["sqlite3.h"] = " store "
}
function refuse(reason) { print $1 ":" $2 ": " reason; failed = 1 }
{
	split($1, path, "/"); from = path[2] ~ /^(server|privileged|confined)$/ ? path[3] : path[2]
	header = $3; sub(/^[^<"]*[<"]/, "", header); sub(/[>"].*/, "", header)
	to = header; sub(/\/.*/, "", to)
	if (!(from in rank))
		refuse(from "/ has no place in the order")
	else if (header in home && !index(home[header], " " from " "))
		refuse(header " belongs only in" home[header])
	else if ($3 !~ /"/ || to == from)
		next
	else if (!(to in rank))
		refuse("name " header " from collectors/ or daemon/")
	else if (from ~ /^(warden|walker|protocol)$/ && to ~ /^(warden|tracer)$/)
		next
	else if (rank[to] > rank[from] || (rank[to] == rank[from] && rank[to] != collector))
		refuse(from "/ may not include " to "/")
	else if (rank[to] == collector && (from == "analysis" || from == "export"))
		refuse(from "/ works on the model, and may include no collector")
}
END { exit failed }'
