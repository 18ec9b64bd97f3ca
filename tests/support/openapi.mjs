// Checks responses against openapi.yaml.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import RefParser from '@apidevtools/json-schema-ref-parser';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { ROOT } from './process.mjs';

export const spec = await RefParser.dereference(join(ROOT, 'openapi.yaml'));

const ajv = new Ajv({ strict: false, allErrors: true, code: { optimize: false } });
addFormats(ajv);

const FIXED_SNAPSHOT_URL = /^\/api\/v1\/targets\/[^/]+\/snapshots\/(latest|previous|first)(?=\/)/;

const routes = Object.entries(spec.paths).map(([template, operations]) => ({
  pattern: new RegExp(`^${template.replace(/\{[^}]+\}/g, '[^/]+')}$`),
  operations,
}));

/** The schemas for each media type; a route that is not described may only fail. */
function describedContent(method, path, status) {
  const canonical = path.replace(FIXED_SNAPSHOT_URL, '/api/v1/snapshots/$1');
  const operation = routes.find(({ pattern }) => pattern.test(canonical))?.operations[method.toLowerCase()];
  const responses = operation?.responses ?? spec.paths['/api/v1/targets'].get.responses;
  assert.ok(operation || status >= 400, `openapi.yaml lacks ${method} ${path}`);
  const response = responses[status] ?? responses[`${String(status)[0]}XX`] ?? responses.default;
  assert.ok(response, `openapi.yaml lacks the status ${status} for ${method} ${path}`);
  return response.content;
}

/** `body` is the parsed JSON, or the text of any other media type. */
export function checkResponse(method, path, { status, headers, body }) {
  const content = describedContent(method, path, status);
  if (!content) return assert.ok(!body, `${method} ${path} should have no body`);
  const mediaType = headers.get('content-type')?.split(';')[0];
  const described = Object.entries(content).find(([name]) => name.split(';')[0] === mediaType)?.[1];
  assert.ok(described, `openapi.yaml lacks the media type ${mediaType} for ${method} ${path}`);
  if (!mediaType.endsWith('json')) return;
  const validate = ajv.compile(described.schema);
  if (!validate(body)) {
    const shown = JSON.stringify(body).slice(0, 1500);
    assert.fail(`${method} ${path} breaks openapi.yaml: ${ajv.errorsText(validate.errors.slice(0, 5))}\n${shown}`);
  }
}
