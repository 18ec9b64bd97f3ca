#!/bin/sh
# container.sh DIRECTORY DOTNET_ROOT APP COMMAND...
# Inside a new mount and pid namespace: runs COMMAND in a read-only root that has the runtime at /opt/dotnet, the
# application at /app and only /scratch to write in. None of those paths exists outside. DIRECTORY is an empty one.
set -eu
root=$1 runtime=$2 app=$3
shift 3

mount -t tmpfs -o mode=755 root "$root"
cd "$root"
mkdir -p opt/dotnet app scratch proc dev sys tmp etc old
for name in bin lib lib64 sbin usr; do
	if [ -L /$name ]; then
		cp -P /$name $name
	elif [ -d /$name ]; then
		mkdir $name
		mount --rbind /$name $name
	fi
done
mount --rbind /dev dev
mount --rbind /sys sys
mount --bind "$runtime" opt/dotnet
mount --bind "$app" app
mount -t proc proc proc
mount -t tmpfs scratch scratch
# What an engine would mount, as pairs of a source and a path inside.
printf '%s\n' "${CONTAINER_FILES:-}" | while read -r source path; do
	[ -z "$source" ] || { mkdir -p ".${path%/*}" && touch ".$path" && mount --bind "$source" ".$path"; }
done
PATH=$PATH:/usr/sbin pivot_root . old
umount -l /old
mount -o remount,bind,ro /
TMPDIR=/scratch HOME=/scratch exec "$@"
