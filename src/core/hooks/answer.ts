import type { JsonObject } from '../../protocol/entries';
import type { Hook } from '../base/config';
import { isObject, objectOf, parsedOrNothing } from '../base/json';
import type { ProgramEnd } from '../base/programs';
import { cutMiddle } from '../base/strings';

const LONGEST_TEXT = 10_000;

/** What one hook said, or all hooks of an event together. */
export interface HookAnswer {
  /** Why it blocks what the event announces. */
  block?: string;
  /** On a call that is not blocked. `person` stands for a guard that gave no answer in time. */
  permission?: { verdict: 'allow' | 'ask' | 'person'; reason: string };
  /** Text for the model. */
  context: string[];
  input?: JsonObject;
  output?: string;
  /** Why the whole turn must end. */
  stop?: string;
  /** The turn ended while the hooks ran. */
  wasStopped?: boolean;
}

const textOf = (value: unknown) => (typeof value === 'string' && cutMiddle(value.trim(), LONGEST_TEXT)) || undefined;

/** Reads a hook's exit code and output as Claude Code does. `label` names the hook, and `tell` informs the person. */
export function answerOf({ event }: Hook, end: ProgramEnd, label: string, tell: (text: string) => void): HookAnswer {
  const { exitCode, failure, timedOut, stdout, stderr } = end;
  if (failure) {
    const reason = `${label} ${failure}.`;
    tell(reason);
    return { context: [], ...(timedOut && event === 'PreToolUse' && { permission: { verdict: 'person', reason } }) };
  }
  const looksLikeJson = stdout.trimStart().startsWith('{');
  const parsed = looksLikeJson ? parsedOrNothing(stdout) : undefined;
  const json = objectOf(parsed);
  const specific = objectOf(json.hookSpecificOutput);
  const request = event === 'PermissionRequest' ? objectOf(specific.decision) : {};
  const decision = request.behavior ?? specific.permissionDecision ?? json.decision;
  const reason = textOf(request.message ?? specific.permissionDecisionReason ?? json.reason);
  const takesPlainText = !parsed && exitCode === 0 && (event === 'SessionStart' || event === 'UserPromptSubmit');
  const answer: HookAnswer = { context: [textOf(takesPlainText ? stdout : specific.additionalContext) ?? []].flat() };

  const message = textOf(json.systemMessage);
  if (message) tell(`${label} says: ${message}`);
  if (looksLikeJson && !parsed && !takesPlainText)
    tell(`${label} printed JSON that is not valid, which decides nothing.`);
  if (exitCode !== 0 && exitCode !== 2 && !parsed)
    tell(`${label} failed with exit code ${exitCode}. ${textOf(stderr)?.split('\n')[0] ?? ''}`.trim());
  if (json.continue === false || request.interrupt === true)
    answer.stop = `${label} ended the turn. ${textOf(json.stopReason) ?? reason ?? ''}`.trim();

  if (exitCode === 2 && event !== 'PermissionRequest') answer.block = textOf(stderr) ?? reason ?? 'It gave no reason.';
  else if (decision === 'deny' || decision === 'block') answer.block = reason ?? 'It gave no reason.';
  else if (decision === 'ask' || decision === 'defer')
    answer.permission = {
      verdict: decision === 'ask' ? 'ask' : 'person',
      reason: `${label} asks. ${reason ?? ''}`.trim(),
    };
  // An allow that depends on other input says nothing about the input that is being asked about.
  else if ((decision === 'allow' || decision === 'approve') && request.updatedInput === undefined)
    answer.permission = { verdict: 'allow', reason: `${label} allows it.` };

  if (event === 'PreToolUse' && isObject(specific.updatedInput)) answer.input = specific.updatedInput;
  const output = specific.updatedToolOutput ?? specific.updatedMCPToolOutput;
  if (output !== undefined) answer.output = typeof output === 'string' ? output : JSON.stringify(output);
  return answer;
}

/** The strictest permission counts, and of several rewrites the last in config. */
export function joined(answers: readonly HookAnswer[]): HookAnswer {
  const [permission] = ['person', 'ask', 'allow'].flatMap((verdict) =>
    answers.flatMap((answer) => (answer.permission?.verdict === verdict ? answer.permission : [])),
  );
  return {
    block: answers.flatMap(({ block }) => block ?? []).join('\n') || undefined,
    permission,
    context: answers.flatMap(({ context }) => context),
    input: answers.findLast(({ input }) => input)?.input,
    output: answers.findLast(({ output }) => output !== undefined)?.output,
    stop: answers.find(({ stop }) => stop)?.stop,
  };
}
