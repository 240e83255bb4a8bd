import { shownPath } from '../core/paths';
import { oneLine } from '../core/text';
import type { Uncovered } from '../core/undo/change';
import { linesOf } from '../core/undo/merge';
import type { Applied, Conflict, Plan, Step } from '../core/undo/plan';
import { counted, countedSteps, kindOf, type StepKind, stepsToShow, trashNotice } from '../core/undo/report';
import type { Resumed } from '../core/undo/store';
import type { Workspace } from '../core/workspace';
import type { SessionEvent } from '../protocol/events';
import { showInvisibles } from '../protocol/explain';
import { tell } from './console';

const MOST_ROWS = 200;
const MOST_ROWS_IN_RUN = 10;
const MOST_REGIONS = 3;
const MOST_REGION_LINES = 6;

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
  { done, conflicts, trash }: Applied,
  { shown, title, dryRun, skip }: Options,
): string {
  const { direction } = plan.selection;
  const steps = stepsToShow(done);
  const verb = dryRun ? `Would ${direction}` : direction === 'undo' ? 'Undid' : 'Redid';
  const source = title === undefined ? '' : ` from "${title}"`;
  const withReason = ({ path, reason }: Uncovered) => `${shown(path)}: ${reason}`;
  const inConflict = counted(conflicts.length, 'conflict') + (steps.length === 0 ? source : '');
  const again = direction === 'undo' ? 'reins undo' : 'reins undo --redo';
  const lines = [
    ...(steps.length === 0 && conflicts.length === 0 ? [`No file to ${direction}${source}.`] : []),
    ...section(`${verb} the changes to ${countedSteps(done)}${source}:`, stepLines(done, shown)),
    ...(trash ? [trashNotice(trash)] : []),
    ...section(
      skip
        ? `${dryRun ? 'Would give' : 'Gave'} up on ${inConflict}, left untouched:`
        : `${inConflict}, left untouched:`,
      conflicts.map((conflict) => [withReason(conflict), ...regionLines(conflict, direction)].join('\n    ')),
      skip ? undefined : `Settle them and run "${again}" again, or give up on them with "${again} --skip".`,
    ),
    ...section(
      "The agent's change is not in:",
      plan.absent.map(withReason),
      'If it comes back, as with another branch or the old name, "reins undo" takes it then.',
    ),
    ...section(
      "Left, as they may not be the agent's:",
      plan.doubtful.map(withReason),
      'To undo these too: "reins undo --also PATH", or --also-all.',
    ),
    ...section('What you kept stays, in:', plan.kept.map(shown), 'To undo these too: "reins undo --also-kept".'),
    ...section('Not covered by undo:', plan.uncovered.map(withReason)),
  ];
  return `${showInvisibles(lines.join('\n'))}\n`;
}

/** A listener that says, as a turn ends, which of its changes undo will not take back. */
export const tellUncovered = (workspace: Workspace) => (event: SessionEvent) => {
  if (event.type !== 'entry' || event.entry.type !== 'turn-end') return;
  const rows = (event.entry.changes?.uncovered ?? []).map(
    ({ path, reason }) => `${shownPath(path, workspace)}: ${reason}`,
  );
  const more = rows.length > MOST_ROWS_IN_RUN ? [`and ${rows.length - MOST_ROWS_IN_RUN} more`] : [];
  for (const line of section('reins: not covered by undo:', [...rows.slice(0, MOST_ROWS_IN_RUN), ...more]))
    tell(showInvisibles(line));
};

export function describeResumed({ direction, done, conflicts }: Resumed, shown: Options['shown']): string {
  const lines = [
    `Finished the ${direction} that was interrupted${done.length > 0 ? ':' : '.'}`,
    ...section('', stepLines(done, shown)).slice(1),
    ...section(
      'In conflict, and left untouched:',
      conflicts.map(({ path, reason }) => `${shown(path)}: ${reason}`),
    ),
  ];
  return `${showInvisibles(lines.join('\n'))}\n`;
}

const stepLines = (steps: readonly Step[], shown: Options['shown']) =>
  stepsToShow(steps).map((step) => `${WORDS[kindOf(step)].padEnd(9)}${shown(step.path)}`);

function section(heading: string, rows: string[], advice?: string): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MOST_ROWS ? [`and ${rows.length - MOST_ROWS} more`] : [];
  return [heading, ...[...rows.slice(0, MOST_ROWS), ...more].map((row) => `  ${row}`), ...(advice ? [advice] : [])];
}

function regionLines({ regions }: Conflict, direction: string): string[] {
  const quoted = (label: string, text: string) =>
    (text ? linesOf(text) : ['(nothing)'])
      .slice(0, MOST_REGION_LINES)
      .map((line) => `  ${label.padEnd(5)}| ${oneLine(line, 160)}`);
  return regions
    .slice(0, MOST_REGIONS)
    .flatMap(({ line, present, wanted }) => [
      `at line ${line}`,
      ...quoted('now', present),
      ...quoted(direction, wanted),
    ]);
}
