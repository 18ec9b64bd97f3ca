#!/bin/sh
# Installs what is missing for each purpose named: build, demo, test, lint, bench, soak, fuzz or crosscheck.
# System packages come from apt, on Debian or Ubuntu; everything else goes into .tools/ and node_modules/.
set -eu
cd "$(dirname "$0")/.."
. scripts/lib.sh

BUILD='build-essential pkg-config libmicrohttpd-dev libgnutls28-dev libjansson-dev libsqlite3-dev libzstd-dev
	libinih-dev libseccomp-dev libelf-dev libxxhash-dev zlib1g-dev libcurl4-gnutls-dev'
TEST='libcmocka-dev mold curl openssl procps util-linux prometheus nginx-light protobuf-compiler systemd groff-base musl zstd'
GUEST='qemu-system-x86 mmdebstrap buildah e2fsprogs catatonit'
RUNTIME_PACKS='6=linux-x64/6.0.36 11=linux-x64/11.0.0 musl-8=linux-musl-x64/8.0.34 musl-10=linux-musl-x64/10.0.12'
NODE_MAJOR=20

install_node() {
	[ "$(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)" -lt $NODE_MAJOR ] || return 0
	if have micromamba; then
		conda_install node 'nodejs>=20'
		return
	fi
	say 'Downloading Node.js into .tools/node'
	install_packages curl ca-certificates
	release=v22.12.0
	mkdir -p .tools/node
	curl -fsSL "https://nodejs.org/dist/$release/node-$release-linux-$(uname -m | sed 's/x86_64/x64/;s/aarch64/arm64/').tar.gz" |
		tar -xz --strip-components=1 -C .tools/node
}

install_node_modules() {
	install_node
	cmp -s package-lock.json node_modules/.installed-lock && return
	npm ci --ignore-scripts --no-audit --no-fund
	cp package-lock.json node_modules/.installed-lock
}

install_browser() {
	[ -z "${CHROMIUM:-}" ] && ! have chromium && ! have google-chrome || return 0
	if grep -q '^ID=debian' /etc/os-release; then
		install_packages chromium
	elif [ ! -e .tools/bin/chromium ]; then
		# Ubuntu packages Chromium only as a snap, which does not run in containers.
		npx playwright-core install --with-deps chromium
		mkdir -p .tools/bin
		ln -sf "$(node -p 'require("playwright-core").chromium.executablePath()')" .tools/bin/chromium
	fi
}

# Ubuntu's is a snap too, so there it comes from conda-forge.
install_firefox() {
	[ -z "${FIREFOX:-}" ] && ! have firefox-esr && ! have firefox || return 0
	if grep -q '^ID=debian' /etc/os-release; then
		install_packages firefox-esr
	else
		install_packages libgtk-3-0 libdbus-glib-1-2
		conda_install firefox firefox
		mkdir -p .tools/bin
		ln -sf ../firefox/bin/firefox .tools/bin/firefox
	fi
}

# A large, real .NET program to inspect.
install_powershell() {
	[ ! -e .tools/bin/pwsh ] && ! have pwsh || return 0
	have micromamba || die 'PowerShell is needed: put pwsh on PATH, or install micromamba to get it from conda-forge'
	conda_install powershell powershell
	mkdir -p .tools/bin
	ln -sf ../powershell/powershell/pwsh .tools/bin/pwsh
}

install_kubelet() {
	[ ! -e .tools/kubernetes/bin/kubelet ] || return 0
	have micromamba || die 'A kubelet is needed: put it in .tools/kubernetes/bin, or install micromamba to get it from conda-forge'
	conda_install kubernetes kubernetes-node
}

# shellcheck disable=SC2086 # the lists are split on purpose
for purpose; do
	case $purpose in
	build) install_packages $BUILD ;;
	demo)
		install_packages $BUILD
		scripts/dotnet.sh sdk
		;;
	test)
		install_packages $BUILD $TEST
		scripts/dotnet.sh sdk ${HEAPWATCH_TEST_RUNTIMES:-8 9 10}
		[ "$(uname -m)" != x86_64 ] || scripts/runtime-packs.sh $RUNTIME_PACKS
		install_node_modules
		install_browser
		install_firefox
		;;
	lint)
		install_packages $BUILD libcmocka-dev clang-format clang-tidy shellcheck
		install_node_modules
		;;
	bench)
		scripts/setup.sh test
		install_packages heaptrack
		;;
	soak)
		scripts/setup.sh test
		install_powershell
		;;
	crosscheck)
		scripts/setup.sh soak
		install_packages gcc-aarch64-linux-gnu qemu-user $GUEST
		install_kubelet
		;;
	fuzz)
		install_packages $BUILD clang
		runtime="libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev"
		! apt-cache show "$runtime" >/dev/null 2>&1 || install_packages "$runtime"
		;;
	*) die "unknown purpose '$purpose': use build, demo, test, lint, bench, soak, fuzz or crosscheck" ;;
	esac
done
