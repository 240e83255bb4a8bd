import { codeOf, messageOf, ReinsError } from '../../engine/light';

/** Advice for each `LanguageModelError`. A retry cures none of them. */
const ADVICE_BY_CODE = new Map([
  ['NoPermissions', 'Allow Reins to use it under Accounts, "Manage Language Model Access".'],
  ['Blocked', 'Reins is blocked for a while for too many requests. Wait, or run "Reins: Select Model".'],
  ['NotFound', 'Choose another model with "Reins: Select Model".'],
]);

/** Copilot tells its errors apart by name and wording alone. Each gets the HTTP status that means the same. */
const STATUS_BY_WORDS: [RegExp, number][] = [
  [/^ChatQuotaExceeded/, 402],
  [/^ChatRateLimited/, 429],
  [/more than \d+ tools|invalid tool|tool.*must|not supported/i, 400],
];

export function editorFinishReason(error: unknown): 'length' | 'content-filter' | undefined {
  const message = messageOf(error);
  if (/^Response too long/i.test(message)) return 'length';
  return /^Response got filtered/i.test(message) ? 'content-filter' : undefined;
}

/** An error of `vscode.lm` in the shape of a provider's, so that it is retried only where that can help. */
export function editorError(error: unknown, model: string): unknown {
  const message = messageOf(error);
  const advice = ADVICE_BY_CODE.get(codeOf(error) ?? '');
  if (advice) return new ReinsError('provider', `VS Code refused ${model} (${message}). ${advice}`);
  const words = `${error instanceof Error ? error.name : ''} ${message}`;
  const stated = Number(/Request Failed: (\d{3})/i.exec(message)?.[1]) || undefined;
  const statusCode = stated ?? STATUS_BY_WORDS.find(([sign]) => sign.test(words))?.[1];
  return statusCode ? Object.assign(new Error(message), { statusCode }) : error;
}
