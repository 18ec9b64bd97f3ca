# shellcheck shell=sh
# Shared by the set-up scripts, which run from the repository's root.

PATH=$PWD/.tools/node/bin:$PWD/.tools/bin:$PATH

say() { echo "== $*" >&2; }
have() { command -v "$1" >/dev/null; }
die() {
	echo "$0: $*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		have sudo || die "this needs root, and there is no sudo: $*"
		say "Using sudo for: $*"
		sudo "$@"
	fi
}

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Dpkg::Use-Pty=0 "$@" </dev/null; }

apt_update() {
	[ -n "${apt_is_current:-}" ] || apt_get update
	apt_is_current=yes
}

# Installs those of the packages named that are missing. Servers among them are for the tests to
# start on loopback, so their services are left off.
install_packages() {
	if ! have dpkg-query; then
		say "This is not Debian or Ubuntu, so see to the equivalents of these yourself: $*"
		return
	fi
	missing=
	for package; do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	say "Installing$missing"
	apt_update
	policy=/usr/sbin/policy-rc.d
	if [ ! -e $policy ]; then
		trap 'as_root rm -f $policy' EXIT
		trap 'exit 1' INT TERM
		printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
	fi
	# shellcheck disable=SC2086 # the list is split on purpose
	apt_get install --no-install-recommends $missing >/dev/null
	for service in prometheus nginx; do
		case $missing in *" $service"*) [ ! -d /run/systemd/system ] || as_root systemctl disable $service ;; esac
	done
}

# conda_install NAME PACKAGE...: into .tools/NAME.
conda_install() {
	prefix=$PWD/.tools/$1
	shift
	say "Installing $* from conda-forge into $prefix"
	mkdir -p .tools
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}
