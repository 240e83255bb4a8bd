import type { JsonObject } from '../../../protocol/entries';
import { codeOf, messageOf } from '../../base/errors';
import { objectOf, objectsOf, parsedOrNothing, textOf, textsOf } from '../../base/json';
import { BrokenReply } from '../request/reply-builder';
import { TimedOut } from '../request/stream';

export type ProviderErrorKind =
  | 'key'
  | 'forbidden'
  | 'quota'
  | 'overflow'
  | 'refusal'
  | 'not-found'
  | 'rejected'
  | 'rate'
  | 'server'
  | 'broken'
  | 'unreadable'
  | 'timeout'
  | 'unreachable'
  | 'redirect'
  | 'proxy'
  | 'certificate';

/** Why one request failed. */
export interface ProviderError {
  kind: ProviderErrorKind;
  status?: number;
  /** The provider's message, which may contain the API key. */
  message: string;
  /** The message, the whole response body and any error codes, for matching against patterns. */
  fullText: string;
  /** How long the provider asks to wait, in milliseconds. */
  wait?: number;
  /** The time limit that ran out. */
  option?: string;
}

/** The `code` of the error for a POST that a redirect would turn into a GET. */
export const REDIRECTED_POST = 'REDIRECTED_POST';

const anyOf = (...patterns: string[]) => new RegExp(patterns.join('|'), 'i');

const OVERFLOW = anyOf(
  'context[_ ](length|window|size|limit)',
  'maximum (prompt|model|input) length',
  '(prompt|input) (is )?too long',
  'input token count.*exceeds',
  'exceeds? (the )?(model.s )?(maximum )?token limit',
  'exceeded model token limit',
  'prompt token count.*exceeds',
  'max_prompt_tokens',
  'max_new_tokens. must be',
  'reduce the length of the messages',
  'request_too_large',
  'range of input length should be',
);
/** One request is larger than the allowance for a whole minute, so no wait helps. */
export const ABOVE_ALLOWANCE = /request too large.*\blimit:? \d+, requested:? \d+/is;
const QUOTA = anyOf(
  'insufficient[_ ](quota|credits?|balance|funds)',
  'credit balance',
  'billing[_ ](error|hard|not_active)',
  'exceeded your current quota',
  'quota[_ ](exceeded|exhausted)',
  'usage[_ ]limits?',
  'out of credits',
  '(daily|weekly|monthly) (spend\\w* )?(limit|quota)',
);
const BAD_KEY =
  /api[_ -]?key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ](x-)?api[_ -]?key|authentication_error/i;
const REFUSAL =
  /content_filter|content_policy|content management policy|ResponsibleAIPolicyViolation|cyber_policy|requires moderation|input was flagged/i;
/** The package itself would not send the request. */
const UNSENDABLE = /^AI_(InvalidArgument|UnsupportedFunctionality)Error$/;
const CERTIFICATE = /CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|^EPROTO$|^ERR_(SSL|TLS)/;
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/;

const BY_STATUS: Record<number, ProviderErrorKind> = {
  401: 'key',
  402: 'quota',
  403: 'forbidden',
  404: 'not-found',
  407: 'proxy',
  408: 'server',
  409: 'server',
  413: 'overflow',
  429: 'rate',
  501: 'rejected',
};

/** Reads whatever a package threw or streamed: an HTTP error, an error event, or a failure of the network. */
export function providerErrorOf(error: unknown): ProviderError {
  const plain = (kind: ProviderErrorKind, message: string) => ({ kind, message, fullText: message });
  if (error instanceof TimedOut) return { ...plain('timeout', error.message), option: error.option };
  if (error instanceof BrokenReply) return plain('broken', error.message);
  const cause = rootCause(error);
  if (error instanceof Error && UNSENDABLE.test(error.name)) {
    return plain('rejected', cause === error ? error.message : `${error.message}: ${messageOf(cause)}`);
  }
  if (error instanceof Error && error.name === 'AI_TypeValidationError')
    return plain('unreadable', 'an event is not of the expected form');
  const code = codeOf(cause) ?? '';
  if (code === REDIRECTED_POST) return plain('redirect', messageOf(cause));
  if (CERTIFICATE.test(code)) return plain('certificate', messageOf(cause));
  if (UNREACHABLE.test(code)) return plain('unreachable', messageOf(cause) || code);

  const fields = objectOf(error);
  const body = textOf(fields.responseBody) ?? '';
  // OpenRouter sends a provider's error as an event of a stream that began with status 200.
  const streamed = objectOf(fields.metadata).raw ? messageIn(JSON.stringify({ error })) : undefined;
  const message =
    messageIn(body) ??
    streamed ??
    textOf(objectOf(cause).message) ??
    textOf(objectOf(fields.error).message) ??
    String(cause);
  const fullText = [message, body, fields.code, fields.type, objectOf(fields.error).code].filter(Boolean).join(' ');
  const status = [fields.statusCode, fields.code].map(Number).find((number) => number >= 300 && number < 600);
  const wait = waitAskedFor(textsOf(fields.responseHeaders), `${message} ${body}`);
  return { kind: kindOf(status, fullText, wait), status, message, fullText, wait };
}

function kindOf(status: number | undefined, fullText: string, wait: number | undefined): ProviderErrorKind {
  if (status === 401 || BAD_KEY.test(fullText)) return 'key';
  // Google reports a per-minute rate limit in the same words as an exhausted quota.
  const passes = wait !== undefined && /per.?minute|retryDelay/i.test(fullText) && !/per.?day/i.test(fullText);
  if (QUOTA.test(fullText) && !passes) return 'quota';
  if (ABOVE_ALLOWANCE.test(fullText) || (status !== 429 && OVERFLOW.test(fullText))) return 'overflow';
  if (status !== 429 && REFUSAL.test(fullText)) return 'refusal';
  if (status === undefined && /rate.?limit/i.test(fullText)) return 'rate';
  if (status === undefined) return /invalid_request/.test(fullText) ? 'rejected' : 'broken';
  return BY_STATUS[status] ?? (status >= 500 ? 'server' : 'rejected');
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** Servers put their message in many places, and gateways answer with a page. */
function messageIn(body: string): string | undefined {
  const parsed = parsedOrNothing(body);
  const top = objectOf(Array.isArray(parsed) ? parsed[0] : parsed);
  const error = objectOf(top.error);
  const message = [error.message, top.error, top.message, top.detail].map(textOf).find(Boolean) ?? invalidFields(top);
  const upstream = textOf(objectOf(error.metadata).raw);
  if (message) return upstream ? `${message}: ${upstream}` : message;
  const withoutTags = body.slice(0, 4000).replace(/<[^<>]*>/g, ' ');
  return textOf(withoutTags.trim());
}

/** Mistral and other servers built on FastAPI list the fields that they refuse. */
function invalidFields({ detail, message }: JsonObject): string | undefined {
  const fields = objectsOf(detail ?? objectOf(message).detail);
  return textOf(fields.map(({ loc, msg }) => `${[loc].flat().join('.')}: ${msg}`).join('; '));
}

const MILLISECONDS: Record<string, number> = {
  ms: 1,
  mil: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  hou: 3_600_000,
};

const TRY_AGAIN_IN =
  /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|[smh](?![a-z])|(?:millisecond|second|minute|hour)s?) ?)+)/i;

/** "Try again in 1m2.5s", "retry after 20 seconds". NaN where there is none. */
function waitInWords(text: string): number {
  const span = TRY_AGAIN_IN.exec(text)?.[1];
  const parts = Array.from(span?.toLowerCase().matchAll(/([\d.]+) ?([a-z]{1,3})/g) ?? []);
  const total = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (MILLISECONDS[unit] ?? 0), 0);
  return span ? Math.ceil(total) : Number.NaN;
}

function waitAskedFor(headers: Record<string, string>, body: string): number | undefined {
  const after = headers['retry-after'] || undefined;
  const waits = [
    Number(headers['retry-after-ms'] || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
    waitInWords(body),
  ];
  const wait = waits.find((milliseconds) => !Number.isNaN(milliseconds));
  return wait === undefined ? undefined : Math.max(0, wait);
}

/** The window that an overflow error names, in tokens. */
export function statedWindow({ fullText }: ProviderError): number | undefined {
  const stated =
    /(?:maximum context length is|context (?:length|size|window) (?:of|is) (?:only )?|context size \(|"n_ctx":|tokens allowed \(|exceeds the limit of|tokens >|input length should be \[1,|\(I?TPM\): Limit:?) ?([\d,]{4,})/i;
  return Number(stated.exec(fullText)?.[1]?.replaceAll(',', '')) || undefined;
}
