import { ReinsError } from '../core/base/errors';
import { newId } from '../core/base/ids';
import { withoutThinking } from '../core/models/request/think-tags';
import type { AgentSession } from '../core/session/session';
import { replyText } from '../protocol/entries';

const SYSTEM = `Write a git commit message for the changes. Give a short imperative subject, in the style of the recent \
subjects where there are any, and a body after a blank line only where the reason needs explaining. If the user has \
begun a draft, keep what it says. Answer with the message alone.`;

export interface CommitMessageRequest {
  /** The changes, the recent subjects and the user's draft. */
  text: string;
  /** Used where config names no small model. */
  model?: string;
  signal: AbortSignal;
}

export async function writeCommitMessage({ id, services, state }: AgentSession, request: CommitMessageRequest) {
  const { models, secrets } = services;
  const config = services.config.current();
  const name = config.smallModel ?? request.model ?? state.model;
  if (!name) throw new ReinsError('no-model', 'No model is set. Set one up, then try again.');
  const model = await models.resolve(name, config);
  const text = secrets.redact(request.text);
  const history = [{ type: 'user' as const, id: newId('ent'), time: Date.now(), agent: 'code', text }];
  const { parts, finish } = await model.reply(
    { system: SYSTEM, tools: [], history, effort: 'default', cacheKey: id, signal: request.signal },
    { delta() {}, retrying() {}, warn() {} },
  );
  if (finish === 'interrupted') return undefined;
  if (finish === 'length')
    throw new ReinsError('provider', `${name} reached its output limit before the message was whole. Try again.`);
  const answer = withoutThinking(replyText(parts)).trim();
  if (!answer || finish === 'refusal') throw new ReinsError('provider', `${name} gave no commit message. Try again.`);
  return secrets.redact(/^```.*\n([\s\S]*?)\n```$/.exec(answer)?.[1] ?? answer);
}
