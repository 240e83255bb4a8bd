import { expect, test } from 'vitest';
import { retryAfter } from '../../../../src/core/models/errors/failures';
import { providerErrorOf, statedWindow } from '../../../../src/core/models/errors/provider-error';
import { timeLimitsOf } from '../../../../src/core/models/request/stream';

const http = (statusCode: number, body: unknown, responseHeaders = {}) =>
  providerErrorOf({
    statusCode,
    responseHeaders,
    responseBody: typeof body === 'string' ? body : JSON.stringify({ error: body }),
  });
const GOOGLE_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';

test.each<[number, unknown, string]>([
  [401, '', 'key'],
  [400, { message: 'API key not valid. Please pass a valid API key.' }, 'key'],
  [403, { message: 'Your project has no access to this model' }, 'forbidden'],
  [402, { message: 'Payment required' }, 'quota'],
  [429, { message: 'No.', code: 'insufficient_quota' }, 'quota'],
  [400, { message: 'Your credit balance is too low to access the Anthropic API.' }, 'quota'],
  [429, { message: GOOGLE_QUOTA, details: [{ quotaId: 'RequestsPerDay' }, { retryDelay: '7s' }] }, 'quota'],
  [429, { message: GOOGLE_QUOTA, details: [{ quotaId: 'RequestsPerMinute' }, { retryDelay: '7s' }] }, 'rate'],
  [429, { message: 'Too many tokens per minute: prompt is too long for now' }, 'rate'],
  [400, { message: 'The response was filtered', code: 'content_filter' }, 'refusal'],
  [404, '404 page not found', 'not-found'],
  [413, '<h1>Request Entity Too Large</h1>', 'overflow'],
  [400, { message: 'Unknown field' }, 'rejected'],
  [529, { message: 'Overloaded' }, 'server'],
  [502, '<html><body>Bad gateway</body></html>', 'server'],
])('HTTP %i with %j is a fault of the kind %s', (status, body, kind) => {
  expect(http(status, body).kind).toBe(kind);
});

test.each<[string, number | undefined]>([
  ["This model's maximum context length is 32000 tokens. However, your messages resulted in 40000 tokens.", 32000],
  ['prompt is too long: 213462 tokens > 200000 maximum', 200000],
  ['The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).', 1048575],
  ['request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it', 8192],
  ['the model is loaded with context length of only 4096 tokens, which is not enough', 4096],
  ['prompt token count of 130000 exceeds the limit of 128000', 128000],
  ['Your input exceeds the context window of this model.', undefined],
])('"%s" is an overflow', (message, window) => {
  const fault = http(400, { message });
  expect([fault.kind, statedWindow(fault)]).toEqual(['overflow', window]);
});

test.each<[Record<string, string>, number | undefined]>([
  [{ 'retry-after': '2' }, 2000],
  [{ 'retry-after': '0' }, 0],
  [{ 'retry-after': '2', 'retry-after-ms': '150' }, 150],
  [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, 0],
  [{ 'retry-after': 'Thu, 01 Jan 2099 00:00:00 GMT' }, undefined],
  [{ 'retry-after': '3600' }, undefined],
])('after %j the wait is %s', (headers, wait) => {
  expect(retryAfter(http(429, { message: 'Slow down' }, headers), 1)?.wait).toBe(wait);
});

test.each<[Record<string, number | false>, number, number]>([
  [{}, 300_000, 300_000],
  [{ chunkTimeout: 1000 }, 300_000, 1000],
  [{ headerTimeout: 1_200_000 }, 1_200_000, 300_000],
  [{ timeout: 1_200_000 }, 1_200_000, 1_200_000],
  [{ headerTimeout: false }, Number.POSITIVE_INFINITY, 300_000],
])('the options %j give %d ms for the first token and %d ms between two', (options, headerTimeout, chunkTimeout) => {
  expect(timeLimitsOf(options)).toMatchObject({ headerTimeout, chunkTimeout });
});
