import type { JsonObject } from '../../protocol/entries';
import type { Hook } from '../base/config';
import { quietly } from '../base/errors';
import { isObject, objectOf, parsedOrNothing } from '../base/json';
import type { ProgramEnd } from '../base/programs';
import { cutMiddle } from '../base/strings';

const LONGEST_TEXT = 10_000;
/** Also where it is misplaced, in the wrong case or after other output. */
const MEANS_TO_BLOCK = /"(decision|permission_?Decision|behavior)"\s*:\s*"(deny|denied|block)/i;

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
  const given = looksLikeJson ? parsedOrNothing(stdout) : undefined;
  // JSON that is nested too deeply can be read, but not written again.
  const parsed = quietly(() => JSON.stringify(given)) ? given : undefined;
  const json = objectOf(parsed);
  const specific = objectOf(json.hookSpecificOutput);
  const request = event === 'PermissionRequest' ? objectOf(specific.decision) : {};
  const decisions = [request.behavior, specific.permissionDecision, json.decision];
  const decision =
    decisions.find((each) => each === 'deny' || each === 'block') ?? decisions.find((each) => each != null);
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

  const wasTold = looksLikeJson && !parsed;
  if (!answer.block && !answer.stop && !wasTold && !takesPlainText && MEANS_TO_BLOCK.test(stdout))
    tell(
      `${label} seems to block, but not in a form that counts. Print only the JSON that the docs show, or exit with 2.`,
    );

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
