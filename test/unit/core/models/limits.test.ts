import { expect, test } from 'vitest';
import { failureFor, retryAfter } from '../../../../src/core/models/errors/failures';
import { providerErrorOf, statedWindow } from '../../../../src/core/models/errors/provider-error';
import { editorError, editorFinishReason } from '../../../../src/vscode/models/editor-errors';

const refused = (statusCode: number | undefined, message: string) => providerErrorOf({ statusCode, message });

test.each([
  [
    429,
    'Request too large for gpt-5.5 in organization x on tokens per min (TPM): Limit 30000, Requested 38324.',
    30_000,
  ],
  [413, 'Request too large for model `a` on tokens per minute (TPM): Limit 6000, Requested 9400, please reduce', 6000],
  [400, '<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]', 129_024],
])('%i %s is a window', (status, message, window) => {
  const fault = refused(status, message);
  expect([fault.kind, statedWindow(fault)]).toEqual(['overflow', window]);
});

test.each([
  ['Please try again in 22.497s. Visit the site.', 22_497],
  ['Please try again in 1m2.5s.', 62_500],
  ['Please try again in 20ms.', 20],
  ['Please retry after 7 seconds.', 7000],
  ['Try again in 2 minutes', 120_000],
  ['Try again in a moment.', undefined],
])('the wait in "%s" is read', (words, wait) => {
  expect(refused(undefined, `Rate limit reached: Limit 30000, Used 24000, Requested 8000. ${words}`)).toMatchObject({
    kind: 'rate',
    wait,
  });
});

test('a rate limit is waited out for more than a minute', () => {
  const waits = Array.from({ length: 20 }, (_, at) => retryAfter(refused(429, 'Slow down'), at + 1)?.wait ?? 0);
  expect(waits.reduce((sum, wait) => sum + wait)).toBeGreaterThan(60_000);
});

test.each([
  ['ChatQuotaExceeded', "You've reached your monthly chat messages quota.", 'quota'],
  ['ChatRateLimited', 'Sorry, you have been limited.', 'rate'],
  ['Error', 'Cannot have more than 128 tools per request.', 'rejected'],
  ['Error', 'Message exceeds token limit.', 'overflow'],
  ['Error', 'Request Failed: 503 unavailable', 'server'],
  ['Error', 'Response too long.', 'length'],
  ['Error', 'Response got filtered.', 'content-filter'],
])("Copilot's %s %j means %s", (name, message, meaning) => {
  const error = Object.assign(new Error(message), { name });
  expect(editorFinishReason(error) ?? providerErrorOf(editorError(error, 'GPT')).kind).toBe(meaning);
});

test.each([401, 402, 403, 407, 413, 400, 429, 500])('the advice for HTTP %i fits the host', (status) => {
  const advice = (hostKind: 'editor' | 'command-line') =>
    failureFor(refused(status, 'No'), { provider: 'p', label: 'P', model: 'm', hostKind }, 1).message;
  expect(advice('editor')).toMatch(/^(?!.*--).*("Reins: |http\.proxy)/);
  expect(advice('command-line')).toMatch(/^(?!.*Reins: ).*(--model|HTTPS_PROXY|apiKey)/);
});
