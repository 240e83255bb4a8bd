import type { FileNote, Folders, StepKind, UndoReport } from '../engine';
import { counted, oneLine, shownPath } from '../engine/light';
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
  title?: string;
  dryRun: boolean;
  skip?: boolean;
}

export const withReason = ({ name, reason }: FileNote) => `${name}: ${reason}`;
const stepLines = ({ steps }: UndoReport) => steps.map(({ kind, name }) => `${WORDS[kind].padEnd(9)}${name}`);

export function describeUndo(report: UndoReport, { title, dryRun, skip }: Options): string {
  const { direction, steps, conflicts } = report;
  const verb = dryRun ? `Would ${direction}` : direction === 'undo' ? 'Undid' : 'Redid';
  const source = title === undefined ? '' : ` from "${title}"`;
  const inConflict = counted(conflicts.length, 'conflict') + (steps.length === 0 ? source : '');
  const again = direction === 'undo' ? 'reins undo' : 'reins undo --redo';
  const lines = [
    ...(steps.length === 0 && conflicts.length === 0 ? [`No file to ${direction}${source}.`] : []),
    ...section(`${verb} the changes to ${report.amount}${source}:`, stepLines(report)),
    ...(report.trashNotice ? [report.trashNotice] : []),
    ...section(
      skip
        ? `${dryRun ? 'Would give' : 'Gave'} up on ${inConflict}, left untouched:`
        : `${inConflict}, left untouched:`,
      conflicts.map((conflict) => [withReason(conflict), ...regionLines(conflict, direction)].join('\n    ')),
      skip ? undefined : `Settle them and run "${again}" again, or give up on them with "${again} --skip".`,
    ),
    ...section(
      "The agent's change is not in:",
      report.absent.map(withReason),
      'If it comes back, as with another branch or the old name, "reins undo" takes it then.',
    ),
    ...section(
      "Left, as they may not be the agent's:",
      report.doubtful.map(withReason),
      'To undo these too: "reins undo --also PATH", or --also-all.',
    ),
    ...section('What you kept stays, in:', report.kept, 'To undo these too: "reins undo --also-kept".'),
    ...section('Not covered by undo:', report.uncovered.map(withReason)),
  ];
  return `${showInvisibles(lines.join('\n'))}\n`;
}

export const tellUncovered = (workspace: Folders) => (event: SessionEvent) => {
  if (event.type !== 'entry' || event.entry.type !== 'turn-end') return;
  const rows = (event.entry.changes?.uncovered ?? []).map(
    ({ path, reason }) => `${shownPath(path, workspace)}: ${reason}`,
  );
  const more = rows.length > MOST_ROWS_IN_RUN ? [`and ${rows.length - MOST_ROWS_IN_RUN} more`] : [];
  for (const line of section('reins: not covered by undo:', [...rows.slice(0, MOST_ROWS_IN_RUN), ...more]))
    tell(showInvisibles(line));
};

export function describeResumed(report: UndoReport): string {
  const lines = [
    `Finished the ${report.direction} that was interrupted${report.steps.length > 0 ? ':' : '.'}`,
    ...section('', stepLines(report)).slice(1),
    ...section('In conflict, and left untouched:', report.conflicts.map(withReason)),
  ];
  return `${showInvisibles(lines.join('\n'))}\n`;
}

export function section(heading: string, rows: string[], advice?: string): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MOST_ROWS ? [`and ${rows.length - MOST_ROWS} more`] : [];
  return [heading, ...[...rows.slice(0, MOST_ROWS), ...more].map((row) => `  ${row}`), ...(advice ? [advice] : [])];
}

export function regionLines({ regions }: UndoReport['conflicts'][number], direction: string): string[] {
  const quoted = (label: string, text: string) =>
    (text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? ['(nothing)'])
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
