import { ReinsError } from '../errors';
import { REDACTED } from '../secrets';
import { oneLine } from '../text';
import { type Fault, type FaultKind, faultOf } from './faults';

/** The request does not fit the model's window. */
export class WindowOverflow extends ReinsError {
  constructor(message: string) {
    super('provider', message);
  }
}

/** Who failed, in the words of a message. */
export interface Party {
  provider: string;
  label: string;
  model: string;
  /** Absent for the editor's models. */
  host?: string;
  keySource?: string;
}

const LONGEST_WAIT = 10 * 60_000;
const LONGEST_QUOTE = 400;

/** How often a request is sent in all, and the first pause in milliseconds, which then doubles. */
const RETRIES: Partial<Record<FaultKind, { attempts: number; pause: number }>> = {
  rate: { attempts: 6, pause: 1000 },
  server: { attempts: 6, pause: 500 },
  broken: { attempts: 5, pause: 250 },
  timeout: { attempts: 3, pause: 250 },
  unreachable: { attempts: 3, pause: 500 },
};

/** Undefined where trying again is of no use. */
export function retryAfter(fault: Fault, attempt: number): { attempts: number; wait: number } | undefined {
  const plan = RETRIES[fault.kind];
  if (!plan || attempt >= plan.attempts || (fault.wait ?? 0) > LONGEST_WAIT) return undefined;
  // Subagents that failed together should not come back together.
  const pause = plan.pause * 2 ** (attempt - 1) * (1 - Math.random() / 5);
  return { attempts: plan.attempts, wait: Math.round(fault.wait ?? pause) };
}

const TRY_LATER = 'Try again later, or choose another model.';
const SET_UP = 'run "Reins: Set Up Model" in VS Code';

/** For each fault, what happened and what to do. */
const WORDS: Record<FaultKind, (party: Party, fault: Fault) => [string, string]> = {
  key: ({ keySource, provider }) =>
    keySource
      ? [`refused the API key from ${keySource}`, `Correct the key, or ${SET_UP}.`]
      : ['wants an API key', `Set provider.${provider}.options.apiKey to "{env:NAME}", or ${SET_UP}.`],
  forbidden: ({ model }) => [`denied access to ${model}`, 'Check that your key or account may use this model.'],
  quota: () => ['says that your quota or credit is spent', 'Check your plan and billing, or choose another model.'],
  overflow: () => ['says that the request is too long', 'Start a new session, or choose a model with a larger window.'],
  refusal: () => ['refused to answer', 'Reword the request.'],
  'not-found': ({ model, host }) => [
    `did not find ${model}`,
    `Check the model's name${host ? " and the provider's URL, which often ends in /v1" : ''}.`,
  ],
  rejected: () => ['rejected the request', "Check the model's options in config, or choose another model."],
  rate: () => ['is limiting your requests', TRY_LATER],
  server: () => ['failed', TRY_LATER],
  broken: () => ['sent no complete reply', "Try again. If it persists, check the provider's URL and your connection."],
  timeout: ({ provider }, { option }) => [
    'timed out',
    `For a slow model, raise provider.${provider}.options.${option} (in ms).`,
  ],
  unreachable: ({ host }) => [
    `cannot be reached at ${host}`,
    'Check that the server runs, and your URL, network and proxy.',
  ],
  proxy: () => ['is behind a proxy that wants a sign-in', "Put your name and password in the proxy's URL."],
  certificate: ({ host }) => [
    `has no trusted, secure connection at ${host}`,
    "Check the URL's scheme. For a company's certificate, add it to the system's store (in VS Code) or name its file in NODE_EXTRA_CA_CERTS.",
  ],
};

/** The cause alone. */
export function reasonOf(fault: Fault, party: Party): string {
  const detail = [fault.status && `HTTP ${fault.status}`, fault.said].filter(Boolean).join(': ');
  return `${party.label} ${WORDS[fault.kind](party, fault)[0]}${detail && ` (${detail})`}`;
}

export function failureFor(fault: Fault, party: Party, attempts: number): ReinsError {
  const minutes = Math.round((fault.wait ?? 0) / 60_000);
  const span = minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`;
  const message = [
    `${reasonOf(fault, party)}.`,
    (fault.wait ?? 0) > LONGEST_WAIT && `It asks for a wait of ${span}.`,
    attempts > 1 && `Reins tried ${attempts} times.`,
    WORDS[fault.kind](party, fault)[1],
  ]
    .filter(Boolean)
    .join(' ');
  if (fault.kind === 'overflow') return new WindowOverflow(message);
  return new ReinsError(fault.kind === 'key' ? 'key' : 'provider', message);
}

/** `Secrets` leaves short keys alone, but a provider's error must not show even those. */
export function withoutKey(text: string, key = ''): string {
  return key.length > 'ollama'.length ? text.replaceAll(key, REDACTED) : text;
}

/** The fault behind an error, with the provider's words fit to show. */
export function shownFault(error: unknown, redact: (text: string) => string): Fault {
  const fault = faultOf(error);
  return { ...fault, said: oneLine(redact(fault.said), LONGEST_QUOTE) };
}

/** The failure of a request that is not repeated. */
export function explained(error: unknown, party: Party, key?: string): ReinsError {
  if (error instanceof ReinsError) return error;
  return failureFor(
    shownFault(error, (text) => withoutKey(text, key)),
    party,
    1,
  );
}
