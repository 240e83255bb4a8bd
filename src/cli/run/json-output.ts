import { newId } from '../../engine/light';
import type { Entry, FailureKind, ReplyEntry, ResultEntry, Tokens, ToolCall } from '../../protocol/entries';
import { describeWarning } from '../../protocol/explain';
import type { Finding } from '../../protocol/permissions';
import { totalTokens } from '../../protocol/usage';
import { printJson, tell } from '../console';
import type { RunPrinter } from './output';

const ERROR_NAMES: Record<FailureKind, string> = {
  usage: 'UsageError',
  config: 'ConfigError',
  'no-model': 'NoModelError',
  key: 'ProviderAuthError',
  provider: 'APIError',
  refusal: 'RefusalError',
  limit: 'LimitError',
  store: 'StoreError',
  bug: 'UnknownError',
};

const withTotal = (tokens: Tokens) => ({ total: totalTokens(tokens), ...tokens });

/** One JSON object a line. Steps, texts and calls are those of the main conversation, shaped as opencode's. */
export function jsonOutput(sessionId: () => string): RunPrinter {
  let step = { messageID: newId('msg'), started: Date.now() };
  let unfinished: ReplyEntry | undefined;
  const openCalls = new Map<string, ToolCall>();

  const emit = (type: string, fields: object) =>
    printJson(`${JSON.stringify({ type, timestamp: Date.now(), sessionID: sessionId(), ...fields })}\n`);
  const emitPart = (type: string, part: object) =>
    emit(type, { part: { id: newId('prt'), sessionID: sessionId(), messageID: step.messageID, ...part } });

  function showReply(reply: ReplyEntry): void {
    unfinished = reply;
    for (const part of reply.parts) {
      if (part.type === 'call') openCalls.set(part.id, part);
      else if (part.type === 'text' && part.text)
        emitPart('text', { type: 'text', text: part.text, time: { start: step.started, end: reply.time } });
    }
  }

  function showResult(result: ResultEntry): void {
    const call = openCalls.get(result.callId);
    openCalls.delete(result.callId);
    if (call) emitPart('tool_use', { type: 'tool', callID: call.id, tool: call.name, state: stateOf(call, result) });
  }

  function showEntry(entry: Entry): void {
    if (entry.type === 'note' && entry.audience !== 'model') tell(`reins: ${entry.text}`);
    if (entry.thread) return;
    if (entry.type === 'reply') showReply(entry);
    if (entry.type === 'result') showResult(entry);
    if (entry.type === 'user' && entry.switchedFrom)
      emit('agent_switch', { from: entry.switchedFrom, to: entry.agent });
    if (!unfinished || openCalls.size > 0) return;
    const { finish, usage } = unfinished;
    const reason = finish === 'refusal' ? 'content-filter' : finish;
    emitPart('step_finish', { type: 'step-finish', reason, cost: usage.cost ?? null, tokens: withTotal(usage.tokens) });
    unfinished = undefined;
  }

  return {
    event(event) {
      if (event.type === 'entry') showEntry(event.entry);
      if (event.type === 'judged')
        for (const finding of event.findings) emit('permission', permissionOf(finding, event.callId));
      if (event.type !== 'step-start' || event.thread) return;
      step = { messageID: newId('msg'), started: Date.now() };
      emitPart('step_start', { type: 'step-start' });
    },
    end({ exitCode, text, usage, failure, checks = [] }) {
      if (failure) {
        const message = describeWarning(failure);
        tell(`reins: ${message}`);
        emit('error', { error: { name: ERROR_NAMES[failure.kind], data: { message } } });
      }
      emit('result', {
        exitCode,
        text,
        cost: usage.cost ?? null,
        tokens: withTotal(usage.tokens),
        checks: checks.map((run) => ({ name: run.name, status: run.status, exitCode: run.exitCode ?? null })),
      });
    },
  };
}

function stateOf({ input }: ToolCall, { status, output, title, display, started, time }: ResultEntry) {
  const ran = display?.kind === 'command' ? display : undefined;
  const metadata = ran ? { exit: ran.exitCode ?? null, output, truncated: ran.truncated } : {};
  const common = { input, metadata, time: { start: started, end: time } };
  // As in opencode, a command that ran to its end is completed, whatever its exit code.
  const completed = status === 'done' || (status === 'failed' && ran?.exitCode !== undefined);
  return completed ? { status: 'completed', ...common, output, title } : { status: 'error', ...common, error: output };
}

function permissionOf(
  { name, subject, verdict, rule, needsPerson = false, reason }: Finding,
  callID: string | undefined,
) {
  const flatRule = rule && {
    name: rule.name,
    pattern: rule.pattern,
    action: rule.action,
    layer: rule.source.layer,
    file: rule.source.file,
    line: rule.source.line,
  };
  return { name, subject, verdict, rule: flatRule ?? null, needsPerson, reason, callID };
}
