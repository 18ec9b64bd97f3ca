// Cross-compiles for arm64 with warnings as errors, and runs what user-mode emulation can: it has no ptrace or
// seccomp. Needs Debian's gcc-aarch64-linux-gnu and qemu-user. The libraries are unpacked, not installed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, scratchDirectory } from '../support/process.mjs';

const SYSROOT = join(ROOT, '.tools/arm64');
const LIBRARIES = [`${SYSROOT}/usr/lib/aarch64-linux-gnu`, `${SYSROOT}/lib/aarch64-linux-gnu`];

const output = (command, args, env) =>
  execFileSync(command, args, { cwd: ROOT, encoding: 'utf8', env: { ...process.env, MAKEFLAGS: '', ...env } });

function unpackLibraries() {
  const work = scratchDirectory();
  const setup = readFileSync(join(ROOT, 'scripts/setup.sh'), 'utf8');
  const packages = setup.match(/^BUILD='([^']*)'/m)[1].match(/\S+-dev\b/g);
  for (const folder of ['lists/partial', 'archives/partial']) mkdirSync(join(work, folder), { recursive: true });
  writeFileSync(join(work, 'status'), '');
  const apt = [
    ...['APT::Architecture=arm64', 'APT::Architectures=arm64', 'APT::Sandbox::User=root', 'Debug::NoLocking=1'],
    ...[`Dir::State=${work}`, `Dir::State::status=${work}/status`, `Dir::Cache=${work}`],
  ].flatMap((option) => ['-o', option]);
  output('apt-get', [...apt, '-qq', 'update']);
  output('apt-get', [...apt, '-qq', '--download-only', '--no-install-recommends', 'install', 'libc6-dev', ...packages]);
  for (const name of readdirSync(join(work, 'archives')).filter((file) => file.endsWith('.deb')))
    output('dpkg-deb', ['--extract', join(work, 'archives', name), SYSROOT]);
  // A link to an absolute path would lead out to this machine's own libraries.
  const relink = 'ln -sfn "$0$(readlink "$1")" "$1"';
  output('find', [SYSROOT, '-lname', '/*', '-exec', 'sh', '-c', relink, SYSROOT, '{}', ';']);
}

test('it builds for arm64, and starts there', () => {
  if (!existsSync(join(LIBRARIES[0], 'libmicrohttpd.so'))) unpackLibraries();
  const variables = [
    ...['BUILD=.tools/arm64-build', `CC=aarch64-linux-gnu-gcc --sysroot=${SYSROOT}`, 'WERROR=-Werror'],
    `LDFLAGS=-Wl,-rpath-link,${LIBRARIES.join(':')}`,
  ];
  output('make', ['-s', `-j${availableParallelism()}`, ...variables], {
    PKG_CONFIG_SYSROOT_DIR: SYSROOT,
    PKG_CONFIG_LIBDIR: `${LIBRARIES[0]}/pkgconfig:${SYSROOT}/usr/share/pkgconfig`,
  });

  const emulated = (...args) => output('qemu-aarch64', ['-L', SYSROOT, '.tools/arm64-build/heapwatch', ...args]);
  assert.equal(emulated('serve', '--help'), output('build/heapwatch', ['serve', '--help']));
});
