import type { NewProblem } from '../../protocol/checks';
import { shownPath } from '../base/paths';
import { oneLine } from '../base/strings';
import type { ToolContext } from '../tool-api/tool';
import type { Problem, SourceLocation } from './language';

const MAX_MESSAGE = 400;

export function placeText({ path, line, character }: SourceLocation, { workspace }: ToolContext): string {
  return `${shownPath(path, workspace)}:${line + 1}:${character + 1}`;
}

export function atMost(lines: readonly string[], limit: number, total = lines.length): string[] {
  return total > limit ? [...lines.slice(0, limit), `(${total - limit} more)`] : [...lines];
}

/** A message can quote its file, so files that may not be read are left out, except for the `permitted` one. */
export function problemLines(problems: readonly Problem[], context: ToolContext, limit: number, permitted?: string) {
  const lines = problems
    .filter(({ path }) => path === permitted || context.policy.mayRead(path))
    .map((problem) => `${placeText(problem, context)} ${problem.severity}: ${oneLine(problem.message, MAX_MESSAGE)}`);
  return atMost(lines, limit);
}

export function newProblemOf({ path, line, message }: Problem): NewProblem {
  return { path, line: line + 1, message: oneLine(message, MAX_MESSAGE) };
}
