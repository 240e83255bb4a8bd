import type { FileReference } from '../../protocol/commands';
import { type Chip, liveSourceOf, mentionsSource } from '../../protocol/view';
import type { Disk } from '../base/disk';
import { absolutePath } from '../base/paths';
import type { Workspace } from '../base/workspace';

const FILE_MENTION = /(?<![\w`@])@(?:"([^"\n]+)"([:#][L\d-]+)?|([^\s`,;"()<>]+))/g;
/** `:3`, `:3-4`, `#L3-4` or `#L3-L4`. A column, as in `:3:14`, is passed over. */
const WITH_LINES = /^(.+?)(?::L?|#L?)([1-9]\d{0,8})(?::\d+|-L?([1-9]\d{0,8}))?$/;

/** A mention that names nothing on disk, such as a package scope or a person, stays plain text. */
export function filesIn(text: string, { workspace, disk }: { workspace: Workspace; disk: Disk }): FileReference[] {
  return readingsIn(text, workspace).flatMap((readings) => readings.find(({ path }) => disk.info(path)) ?? []);
}

export function keptAfterEdit<Attached extends Chip>(
  attachments: Attached[],
  { before, after }: { before: string; after: string },
  workspace: Workspace,
): Attached[] {
  const keyOf = ({ path, lines }: FileReference) => [absolutePath(path, workspace), lines?.from, lines?.to].join('\0');
  const isMentioned = (chip: Chip, text: string) => {
    if (chip.kind === 'file') return readingsIn(text, workspace).flat().map(keyOf).includes(keyOf(chip));
    const source = liveSourceOf(chip);
    return source !== undefined && mentionsSource(text, source);
  };
  return attachments.filter((chip) => !isMentioned(chip, before) || isMentioned(chip, after));
}

/** What each mention may mean, the most literal first: a file's own name can end in a full stop or in `:3`. */
function readingsIn(text: string, workspace: Workspace): FileReference[][] {
  const file = (name: string): FileReference => ({ kind: 'file', path: absolutePath(name, workspace) });
  return Array.from(text.matchAll(FILE_MENTION), ([, quoted, suffix = '', bare = '']) => {
    const trimmed = quoted ? quoted + suffix : bare.replace(/(?<![.:!?'\]])[.:!?'\]]+$/, '');
    const names = quoted ? [trimmed] : [bare, trimmed].filter((name) => /[^./]/.test(name));
    const [, name, first, last = first] = WITH_LINES.exec(trimmed) ?? [];
    const ends = [Number(first), Number(last)];
    const range = name ? [{ ...file(name), lines: { from: Math.min(...ends), to: Math.max(...ends) } }] : [];
    return [...names.map(file), ...range, ...(quoted && suffix ? [file(quoted)] : [])];
  });
}
