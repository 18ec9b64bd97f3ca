# Bash completion for heapwatch. Commands and flags come from its own help, so they cannot fall behind.
# shellcheck shell=bash

_heapwatch_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_heapwatch_pids() {
	_heapwatch_offer -W "$("$program" ps 2>/dev/null | awk 'NF == 0 { exit } NR > 1 { print $1 }')"
}

_heapwatch() {
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} help
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_heapwatch_offer -W "--help --version $("$program" --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')"
		return
	fi
	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous != -- ]] || _heapwatch_offer -c
		return
	fi

	help=$("$program" "$command" --help 2>/dev/null) || return
	case $(awk -v flag="$previous" '$1 == flag && /^  --[a-z-]+ [A-Z]/ { print $2 }' <<<"$help") in
	FILE) ;; # left to the shell
	DIR) _heapwatch_offer -d ;;
	USER) _heapwatch_offer -u ;;
	PID) _heapwatch_pids ;;
	METHOD) _heapwatch_offer -W 'auto precopy fork copy events' ;;
	FORMAT) _heapwatch_offer -W 'text markdown html' ;;
	KINDS) _heapwatch_offer -W 'identity allocations unmanaged' ;;
	?*) compopt +o default 2>/dev/null ;;
	*)
		if [[ $current == -* ]]; then
			_heapwatch_offer -W "$(awk '/^  --/ { print $1 }' <<<"$help")"
		elif [[ $command == snapshot ]]; then
			_heapwatch_pids
		elif [[ $command == run ]]; then
			_heapwatch_offer -c
		fi
		;;
	esac
}

complete -o default -F _heapwatch heapwatch
