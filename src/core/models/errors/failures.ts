import { ReinsError } from '../../base/errors';
import { REDACTED } from '../../base/secrets';
import { oneLine } from '../../base/strings';
import { ADVICE, asSentence, type HostKind } from './advice';
import { ABOVE_ALLOWANCE, type ProviderError, type ProviderErrorKind, providerErrorOf } from './provider-error';

/** The request does not fit the model's window. */
export class WindowOverflow extends ReinsError {
  constructor(message: string) {
    super('provider', message);
  }
}

/** The provider stays down or is out of quota, so another one may do better. */
export class Unavailable extends ReinsError {
  constructor(
    message: string,
    /** The cause alone, without advice. */
    readonly reason: string,
  ) {
    super('provider', message);
  }
}

/** No connection to the provider could be made. */
export class Unreachable extends Unavailable {}

/** What error messages say about the provider and the model. */
export interface ProviderLabel {
  provider: string;
  label: string;
  model: string;
  /** Absent for the editor's models. */
  host?: string;
  keySource?: string;
  npm?: string;
  hostKind: HostKind;
}

const LONGEST_WAIT = 10 * 60_000;
const LONGEST_PAUSE = 30_000;
const LONGEST_QUOTE = 400;
const OUTAGES: ProviderErrorKind[] = ['quota', 'rate', 'server', 'broken', 'timeout'];

/** How often a request is sent in all, and the first pause in milliseconds, which then doubles. */
const RETRIES: Partial<Record<ProviderErrorKind, { attempts: number; pause: number }>> = {
  // Most limits are for a minute, so the pauses add up to more than that.
  rate: { attempts: 8, pause: 1000 },
  server: { attempts: 6, pause: 500 },
  broken: { attempts: 5, pause: 250 },
  unreadable: { attempts: 2, pause: 250 },
  timeout: { attempts: 3, pause: 250 },
  unreachable: { attempts: 3, pause: 500 },
};

/** Undefined where trying again is of no use. */
export function retryAfter(problem: ProviderError, attempt: number): { attempts: number; wait: number } | undefined {
  const plan = RETRIES[problem.kind];
  if (!plan || attempt >= plan.attempts || (problem.wait ?? 0) > LONGEST_WAIT) return undefined;
  // Jitter keeps subagents that failed together from retrying together.
  const pause = Math.min(plan.pause * 2 ** (attempt - 1), LONGEST_PAUSE) * (1 - Math.random() / 5);
  return { attempts: plan.attempts, wait: Math.round(problem.wait ?? pause) };
}

const orOtherModel = (advice: string, { hostKind }: ProviderLabel) => `${advice}, or ${ADVICE[hostKind].otherModel}.`;

/** Many servers that call themselves compatible with OpenAI have only its older API. */
const olderApiHint = ({ npm, host }: ProviderLabel) =>
  npm === '@ai-sdk/openai' && host !== 'api.openai.com'
    ? ' If the server lacks OpenAI\'s Responses API, add it to config as a provider with "npm": "@ai-sdk/openai-compatible" and its options.baseURL.'
    : '';

function notFoundAdvice(target: ProviderLabel): string {
  const { provider, model, host } = target;
  const url = host ? " and the provider's URL, which often ends in /v1" : '';
  const pull = provider === 'ollama' && !model.includes(' ') ? ` To fetch it, run "ollama pull ${model}".` : '';
  return `Check the model's name${url}.${pull}${olderApiHint(target)}`;
}

function rejectedAdvice(target: ProviderLabel, { message }: ProviderError): string {
  if (/--jinja/.test(message)) return 'Restart llama-server with --jinja.';
  if (/not support tools|support tool use|tool.choice. requires/i.test(message))
    return `Reins needs a model that can call tools. ${asSentence(ADVICE[target.hostKind].otherModel)}`;
  return orOtherModel(`Check the options under provider.${target.provider} in config`, target);
}

/** For each kind of error, what happened and what the user can do. */
const EXPLANATIONS: Record<ProviderErrorKind, (target: ProviderLabel, problem: ProviderError) => [string, string]> = {
  key({ keySource, provider, hostKind }) {
    const setKey = ADVICE[hostKind].key(`provider.${provider}.options.apiKey to "{env:NAME}"`);
    if (!keySource) return ['wants an API key', asSentence(setKey)];
    return [
      `refused the API key from ${keySource}`,
      `Correct the key${hostKind === 'editor' ? `, or ${setKey}` : ''}.`,
    ];
  },
  forbidden: (target) => [
    `denied access to ${target.model}`,
    orOtherModel('Check that your key or account may use this model', target),
  ],
  quota: (target) => ['says that your quota or credit is spent', orOtherModel('Check your plan and billing', target)],
  overflow: (target, { fullText }) => [
    'says that the request is too long',
    ABOVE_ALLOWANCE.test(fullText)
      ? orOtherModel("Raise your plan's limit of tokens a minute", target)
      : asSentence(`${ADVICE[target.hostKind].newSession}, or ${ADVICE[target.hostKind].largerModel}`),
  ],
  refusal: () => ['refused to answer', 'Reword the request.'],
  'not-found': (target) => [`did not find ${target.model}`, notFoundAdvice(target)],
  rejected: (target, problem) => ['rejected the request', rejectedAdvice(target, problem)],
  rate: (target) => ['is limiting your requests', orOtherModel('Try again later', target)],
  server: (target) => ['failed', orOtherModel('Try again later', target)],
  broken: (target) => [
    'sent no complete reply',
    target.host
      ? "Try again. If it persists, check the provider's URL and your connection."
      : orOtherModel('Try again', target),
  ],
  unreadable: (target) => [
    'sent a reply that Reins cannot read',
    olderApiHint(target).trim() ||
      `Check that provider.${target.provider}.npm in config names the API that the server speaks.`,
  ],
  timeout: ({ provider }, { option }) => [
    'timed out',
    `For a slow model, raise provider.${provider}.options.${option} (in ms).`,
  ],
  unreachable: ({ host }) => [
    `cannot be reached at ${host}`,
    'Check that the server runs, and your URL, network and proxy.',
  ],
  redirect: () => ['has moved', "Set the provider's URL to the new address, if you trust it."],
  proxy: ({ hostKind }) => [
    'is behind a proxy that wants a sign-in',
    `Put your name and password in the proxy's URL, in ${ADVICE[hostKind].proxy}.`,
  ],
  certificate: ({ host, hostKind }) => [
    `has no trusted, secure connection at ${host}`,
    `Check the URL's scheme. For a company's certificate, ${ADVICE[hostKind].certificate}.`,
  ],
};

/** Describes the error, without advice. */
export function reasonOf(problem: ProviderError, target: ProviderLabel): string {
  const detail = [problem.status && `HTTP ${problem.status}`, problem.message].filter(Boolean).join(': ');
  return `${target.label} ${EXPLANATIONS[problem.kind](target, problem)[0]}${detail && ` (${detail})`}`;
}

/** `moreRoom` says how to raise the window of a server that the user runs. */
export function failureFor(problem: ProviderError, target: ProviderLabel, attempts: number, moreRoom?: string) {
  const minutes = Math.round((problem.wait ?? 0) / 60_000);
  const span = minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`;
  const needsRoom = problem.kind === 'overflow' && !ABOVE_ALLOWANCE.test(problem.fullText);
  const reason = reasonOf(problem, target);
  const sentences = [
    `${reason}.`,
    (problem.wait ?? 0) > LONGEST_WAIT && `It asks for a wait of ${span}.`,
    attempts > 1 && `Reins tried ${attempts} times.`,
    needsRoom && moreRoom ? asSentence(moreRoom) : EXPLANATIONS[problem.kind](target, problem)[1],
  ];
  const message = sentences.filter(Boolean).join(' ');
  if (problem.kind === 'overflow') return new WindowOverflow(message);
  if (problem.kind === 'unreachable' || problem.kind === 'certificate') return new Unreachable(message, reason);
  if (OUTAGES.includes(problem.kind)) return new Unavailable(message, reason);
  return new ReinsError(problem.kind === 'key' ? 'key' : 'provider', message);
}

/** `Secrets` leaves short keys alone, but a provider's error must not show even those. */
export function withoutKey(text: string, key = ''): string {
  return key.length > 'ollama'.length ? text.replaceAll(key, REDACTED) : text;
}

/** Classifies an error, and redacts and shortens the provider's message. */
export function redactedError(error: unknown, redact: (text: string) => string): ProviderError {
  const problem = providerErrorOf(error);
  return { ...problem, message: oneLine(redact(problem.message), LONGEST_QUOTE) };
}

/** The error to show for a request that is not retried. */
export function explained(error: unknown, target: ProviderLabel, key?: string): ReinsError {
  if (error instanceof ReinsError) return error;
  const redact = (text: string) => withoutKey(text, key);
  return failureFor(redactedError(error, redact), target, 1);
}
