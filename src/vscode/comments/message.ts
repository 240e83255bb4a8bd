import type { Folders } from '../../engine';
import { shownPath } from '../../engine/light';
import type { FileReference, Prompt } from '../../protocol/commands';
import { rangeLabel } from '../../protocol/view';
import type { Remark } from './threads';

const LINES_AROUND = 3;

const indented = (text: string) => text.trim().replaceAll('\n', '\n  ');

/** A plan is outside the project, so its lines are quoted instead of attached. */
export function planComments(remarks: readonly Remark[]): string {
  const items = remarks.map(
    ({ from, anchor, comments }) => `- Line ${from} ("${anchor}"): ${indented(comments.join('\n'))}`,
  );
  return ['Comments on the plan:', ...items].join('\n');
}

/** The lines go as attachments, so that they obey the files' read rules. */
export function promptFor(heading: string, remarks: readonly Remark[], folders: Folders): Prompt {
  const sorted = remarks.toSorted((a, b) => a.path.localeCompare(b.path) || a.from - b.from);
  const items = sorted.map((remark) => {
    const { path, finding, comments } = remark;
    const said = finding ? [finding.text, ...comments.map((text) => `My reply: ${text}`)] : comments;
    return `- ${shownPath(path, folders)}${rangeLabel(remark)}: ${indented(said.join('\n'))}`;
  });
  const attachments = sorted.map(
    ({ path, from, to }): FileReference => ({
      kind: 'file',
      path,
      lines: { from: Math.max(1, from - LINES_AROUND), to: to + LINES_AROUND },
    }),
  );
  return { text: [heading, ...items].join('\n'), attachments };
}
