// What the API's own tests share.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { after } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { Child, run } from '../support/process.mjs';
import { startTarget } from '../support/target.mjs';

/** Ends the process when the file's tests are over. */
export function endLater(child) {
  after(() => child.stop());
  return child;
}

export const startSleeper = () => endLater(new Child(['sleep', '3600']));

export async function startKnownHeap(options) {
  const program = endLater(startTarget('KnownHeap', options));
  assert.equal(await program.readLine(), 'ready');
  return program;
}

/** A daemon that has begun to watch these programs. */
export async function watch(programs, options) {
  const daemon = endLater(await startDaemon({ pids: programs.map(({ pid }) => pid), ...options }));
  for (const { pid } of programs) await daemon.target(pid);
  return daemon;
}

export function assertProblem({ status, body }, expectedStatus, type, detail) {
  assert.deepEqual([status, body.type], [expectedStatus, `urn:heapwatch:problem:${type}`], body.detail);
  assert.equal(body.status, status);
  assert.match(body.detail, detail);
}

/** A socket to the daemon, whose `answer` is all that it sent before it closed. */
export function openSocket(daemon) {
  const { hostname, port } = new URL(daemon.url);
  const socket = connect(Number(port), hostname);
  let text = '';
  socket.on('data', (bytes) => (text += bytes));
  socket.answer = new Promise((done) => socket.on('error', () => done(text)).on('close', () => done(text)));
  return socket;
}

/** Sends what fetch() will not: a request line and header lines, exactly as given. */
export async function rawRequest(daemon, lines, body = '') {
  const socket = openSocket(daemon);
  socket.write(`${[...lines, 'Connection: close'].join('\r\n')}\r\n\r\n${body}`);
  const [head, ...rest] = (await socket.answer).split('\r\n\r\n');
  const text = rest.join('\r\n\r\n');
  return { status: Number(head.split(' ')[1]), head, body: /json/.test(head) && text ? JSON.parse(text) : text };
}

/** RFC 4180, as objects keyed by the header line. */
export function parseCsv(text) {
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== ',') rows.push([]);
  }
  const [names, ...records] = rows.slice(0, -1);
  for (const record of records) assert.equal(record.length, names.length);
  return records.map((record) => Object.fromEntries(names.map((name, i) => [name, record[i]])));
}

export const sum = (rows, figure) => rows.reduce((total, row) => total + figure(row), 0);

/** Writes key.pem and a self-signed cert.pem for 127.0.0.1, and gives the certificate. */
export async function writeCertificate(directory, name) {
  const [key, certificate] = [join(directory, 'key.pem'), join(directory, 'cert.pem')];
  const made = await run([
    ...['openssl', 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1'],
    ...['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate],
  ]);
  assert.equal(made.code, 0, made.stderr);
  return readFileSync(certificate);
}

/** Prometheus's text format, as `{ name, labels, value }`. */
export function parseMetrics(text) {
  const unescape = (value) => value.replace(/\\(.)/g, (_, letter) => (letter === 'n' ? '\n' : letter));
  const samples = text.split('\n').filter((line) => line && !line.startsWith('#'));
  return samples.map((line) => {
    const [, name, labels = '', value] = line.match(/^(\w+)(?:\{(.*)\})? (\S+)$/s);
    const pairs = [...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key, text]) => [key, unescape(text)]);
    return { name, labels: Object.fromEntries(pairs), value: Number(value) };
  });
}

export async function assertPromtoolAccepts(metrics) {
  const { code, stdout, stderr } = await run(['promtool', 'check', 'metrics'], { input: metrics });
  assert.equal(code, 0, stdout + stderr);
}
