import type { CheckRun, NewProblem } from '../../../protocol/checks';
import type { Entry, ResultEntry } from '../../../protocol/entries';
import { uniqueBy } from '../../base/collections';
import { isInside } from '../../base/paths';
import { cutMiddle, oneLine } from '../../base/strings';
import { within } from '../../base/time';
import type { Problem } from '../../language/language';
import { newProblemOf } from '../../language/report';
import type { Thread } from '../../thread/thread';
import { LONGEST_CHECK_OUTPUT } from './run-check';

const MOST_COMMANDS = 6;
const MOST_PROBLEMS = 20;
const PROBLEMS_WAIT_MS = 2000;

interface ModelRun {
  run: CheckRun;
  result: ResultEntry;
  started: number;
  isInRoot: boolean;
}

/** The shell's note on a command that ran anywhere but in the workspace root. */
const RAN_ELSEWHERE = /^\[(Ran|Running|Started) in /m;

/** The `bash` calls that ran to their end on this machine, and after which no file has changed. */
export function modelRuns(entries: readonly Entry[], changedAt: number): ModelRun[] {
  const calls = entries.flatMap((entry) => (entry.type === 'reply' ? entry.parts : []));
  const bashCalls = new Set(calls.flatMap((part) => (part.type === 'call' && part.name === 'bash' ? part.id : [])));
  const results = entries.filter((entry) => entry.type === 'result');
  const sinceEdit = results.slice(results.findLastIndex(({ display }) => display?.kind === 'diff') + 1);
  return sinceEdit.flatMap((result) => {
    const { display, callId, time, started, output } = result;
    if (display?.kind !== 'command' || display.exitCode === undefined || display.host) return [];
    if (!bashCalls.has(callId) || time < changedAt) return [];
    const { exitCode } = display;
    const run: CheckRun = {
      name: oneLine(result.title, 200),
      command: display.command.trim(),
      status: exitCode === 0 ? 'passed' : 'failed',
      exitCode,
      output: cutMiddle(output, LONGEST_CHECK_OUTPUT),
    };
    return { run, result, started, isInRoot: !RAN_ELSEWHERE.test(output) };
  });
}

const TASK = String.raw`\S*(?:test|build|lint|check|verify|compile)\S*`;
const LAUNCHERS = String.raw`(?:\w+=\S*|env|time|timeout \S+|npx|bunx|pnpm(?: exec)?|yarn|(?:uv|poetry|pipenv) run|bundle exec|\S*python[\d.]* -m) `;
const TEST_PROGRAMS = [
  `(?:npm|pnpm|yarn|bun|deno|just|rake|composer|mix|swift|dotnet|bazel|zig|flutter|dart)(?: run| task)? (?:t|${TASK})`,
  '(?:cargo|go) (?:test|nextest|build|check|clippy|vet)',
  String.raw`(?:make|mvnw?|gradlew?)(?: \S+)*? (?:all|package|${TASK})`,
  String.raw`make(?= *$| -j| \d?>)`,
  String.raw`node(?: -\S+)* --test`,
  'cmake --build',
  '(?:ruff|biome) check',
  'pytest|unittest|tox|nox|mypy|pyright|jest|vitest|mocha|playwright test|tsc|eslint|rspec|phpunit|ctest',
  String.raw`(?:(?:node|python[\d.]*|bash|sh|ruby) |\./)(?:\S*[/._-])?tests?(?:[._-]\S*)?`,
];
const TEST_COMMAND = new RegExp(String.raw`^(?:${LAUNCHERS})*(?:\S*/)?(?:${TEST_PROGRAMS.join('|')})(?: |$)`);

/** The latest run of each line that tests or builds, going by the names of the usual tools. */
export function testCommands(runs: readonly ModelRun[]): ModelRun[] {
  const found = runs.flatMap((each) => {
    const { command } = each.run;
    // Commands alternate with the operators between them. Quoted text holds neither.
    const parts = command.replace(/'[^']*'|"(?:\\.|[^"\\])*"/g, 'text').split(/(&&|\|\||[;|\n]|(?<![<>])&(?!>))/);
    const at = parts.findIndex((part) => TEST_COMMAND.test(oneLine(part.replace(/[()]/g, ' '), 500)));
    if (at < 0) return [];
    const passesOn = (operator: string) => operator === '&&' || (operator === '|' && command.includes('pipefail'));
    const masked = parts.some((part, index) => index > at && index % 2 === 1 && !passesOn(part));
    return masked ? { ...each, run: { ...each.run, masked } } : each;
  });
  return [...new Map(found.map((each) => [each.run.name, each])).values()].slice(-MOST_COMMANDS);
}

/** The errors that the turn's edits brought and that are still there, and those that servers published meanwhile. */
export async function remainingProblems(
  entries: readonly Entry[],
  published: readonly Problem[],
  { session, turn }: Thread,
): Promise<NewProblem[]> {
  const { language, workspace } = session.services;
  const ours = published.filter(({ path }) => workspace.roots.some((root) => isInside(path, root, workspace.platform)));
  const reported = entries.flatMap((entry) => (entry.type === 'result' ? (entry.newProblems ?? []) : []));
  const suspects = [...reported, ...ours.map(newProblemOf)].slice(-MOST_PROBLEMS * 5);
  const remaining = [...Map.groupBy(suspects, ({ path }) => path)].map(async ([path, earlier]) => {
    const asked = language?.problems(path).catch(() => []);
    const now = asked && (await within(PROBLEMS_WAIT_MS, asked, turn.signal));
    if (!now) return earlier;
    return now.map(newProblemOf).filter(({ message }) => earlier.some((problem) => problem.message === message));
  });
  const problems = (await Promise.all(remaining)).flat();
  return uniqueBy(problems, ({ path, line, message }) => `${path}:${line}:${message}`).slice(0, MOST_PROBLEMS);
}
