import { oneLine } from '../core/text';
import type { Uncovered } from '../core/undo/change';
import { linesOf } from '../core/undo/hunks';
import type { Conflict, Plan } from '../core/undo/plan';
import { counted, kindOf, type StepKind, stepsToShow } from '../core/undo/report';
import type { Applied } from '../node/undo/apply';
import { showInvisibles } from '../protocol/explain';

const MOST_ROWS = 200;
const MOST_CLASHES = 3;
const MOST_CLASH_LINES = 6;

const WORDS: Record<StepKind, string> = {
  remove: 'removed',
  recreate: 'restored',
  revert: 'changed',
  unsaved: 'changed',
};

interface Options {
  shown(path: string): string;
  /** Of the message that began the turn. */
  title?: string;
  dryRun: boolean;
  skip?: boolean;
}

export function describeUndo(
  plan: Plan,
  { done, conflicts }: Applied,
  { shown, title, dryRun, skip }: Options,
): string {
  const { direction } = plan.selection;
  const steps = stepsToShow(done);
  const verb = dryRun ? `Would ${direction}` : direction === 'undo' ? 'Undid' : 'Redid';
  const source = title === undefined ? '' : ` from "${title}"`;
  const withReason = ({ path, reason }: Uncovered) => `${shown(path)}: ${reason}`;
  const again = direction === 'undo' ? 'reins undo' : 'reins undo --redo';
  const lines = [
    ...(steps.length === 0 ? [`No file to ${direction}${source}.`] : []),
    ...section(
      `${verb} the changes to ${counted(steps.length, 'file')}${source}:`,
      steps.map((step) => `${WORDS[kindOf(step)].padEnd(9)}${shown(step.path)}`),
    ),
    ...section(
      `${counted(conflicts.length, 'conflict')}, left untouched:`,
      conflicts.map((conflict) => [withReason(conflict), ...clashLines(conflict, direction)].join('\n    ')),
      skip ? undefined : `Settle them and run "${again}" again, or give up on them with "${again} --skip".`,
    ),
    ...section(
      "Left, as they may not be the agent's:",
      plan.doubtful.map(withReason),
      'To undo these too: "reins undo --also PATH", or --also-all.',
    ),
    ...section('Not covered by undo:', plan.uncovered.map(withReason)),
  ];
  return `${showInvisibles(lines.join('\n'))}\n`;
}

function section(heading: string, rows: string[], advice?: string): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MOST_ROWS ? [`and ${rows.length - MOST_ROWS} more`] : [];
  return [heading, ...[...rows.slice(0, MOST_ROWS), ...more].map((row) => `  ${row}`), ...(advice ? [advice] : [])];
}

function clashLines({ clashes }: Conflict, direction: string): string[] {
  const quoted = (label: string, text: string) =>
    (text ? linesOf(text) : ['(nothing)'])
      .slice(0, MOST_CLASH_LINES)
      .map((line) => `  ${label.padEnd(5)}| ${oneLine(line, 160)}`);
  return clashes
    .slice(0, MOST_CLASHES)
    .flatMap(({ line, present, wanted }) => [
      `at line ${line}`,
      ...quoted('now', present),
      ...quoted(direction, wanted),
    ]);
}
