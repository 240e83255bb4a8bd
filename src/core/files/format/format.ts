import { messageOf } from '../../base/errors';
import type { Programs } from '../../base/programs';
import { oneLine } from '../../base/strings';
import { within } from '../../base/time';
import { locate } from '../../permissions/path-rules';
import { sameBytes } from '../../text/codec';
import { changedRuns, linesOf } from '../../text/lines';
import { narrowed } from '../../text/narrow';
import type { ToolContext } from '../../tool-api/tool';
import { commit } from '../edit/commit';
import type { PlannedChange } from '../edit/plan';
import type { FileServices } from '../file-services';
import { type OpenFile, openFile } from '../open-file';
import { TextFile } from '../text-file';
import { type Formatter, formattersFor } from './formatters';

const SECONDS = 30;
const EDITOR_WAIT_MS = 5000;

/**
 * Formats a file that an edit has just written, with the formatters in config or else the editor's format-on-save.
 * Returns the change as it is now. The edit stands, whatever goes wrong here.
 */
export async function formatted(
  change: PlannedChange,
  services: FileServices,
  context: ToolContext,
): Promise<PlannedChange> {
  const { workspace } = context;
  const { path, real, shown } = change.movedTo ?? change.file;
  const { after } = change;
  const { programs, disk } = services;
  const { root } = locate(path, { workspace, disk });
  if (!(after instanceof TextFile) || root === undefined) return change;
  const formatters = programs ? formattersFor(path, root, context.configOf(root), { workspace, disk, programs }) : [];
  const byEditor = formatters.length === 0 && services.language?.formatsOnSave?.(path);
  if (formatters.length === 0 && !byEditor) return change;

  const open = () => openFile({ path, real, shown }, workspace, services);
  const formatProblems: string[] = [];
  try {
    const written = await open();
    // A program sees only the disk, and text that the user has changed since is theirs.
    if (written.content?.text !== after.text || (!byEditor && written.unsaved !== undefined)) return change;
    if (byEditor) await formatInEditor(written, change.file.content?.text ?? '', services, context);
    for (const formatter of formatters) {
      const problem = programs && (await runFormatter(formatter, await open(), { ...services, programs }, context));
      if (problem) formatProblems.push(`The formatter ${formatter.name} ${problem}`);
    }
    const { content } = await open();
    if (!content || content.text === after.text) return { ...change, formatProblems };
    return { ...change, after: content, unformatted: after.text, replacements: undefined, formatProblems };
  } catch (error) {
    return { ...change, formatProblems: [`${shown} was not formatted: ${messageOf(error)}`] };
  }
}

/** Returns what went wrong, if anything did. */
async function runFormatter(
  { command, environment, folder }: Formatter,
  { real, bytes: before }: OpenFile,
  { programs, files, journal }: FileServices & { programs: Programs },
  { signal }: ToolContext,
): Promise<string | undefined> {
  // Undo may still be scanning the edit, and would take the formatter's write for someone else's.
  await journal.caughtUp();
  const { exitCode, failure, stderr, stdout } = await programs.run({
    command,
    env: environment,
    folder,
    seconds: SECONDS,
    signal,
  });
  const after = await files.readBytes(real);
  const problem =
    failure ??
    (exitCode === 0 ? undefined : `failed with exit code ${exitCode}. ${oneLine(stderr || stdout, 300)}`.trim());
  if (!before || (after && sameBytes(before, after))) return problem;
  // Undo records a write before it is made, so the formatter's write is taken back and made again.
  await files.writeBytes(real, before);
  const write = (from: Uint8Array, to: Uint8Array) =>
    journal.recordWrites([{ path: real, before: from, after: to }], () => files.writeBytes(real, to));
  if (after) await write(before, after);
  if (!problem && after?.length) return undefined;
  if (after) await write(after, before);
  return `${problem ?? 'left nothing of the file'} (its changes were taken back)`;
}

async function formatInEditor(
  file: OpenFile,
  before: string,
  services: FileServices,
  { signal }: ToolContext,
): Promise<void> {
  const { content } = file;
  if (!content) return;
  let shift = 0;
  const ranges = changedRuns(linesOf(before), linesOf(content.text)).flatMap(({ start, end, lines }) => {
    const first = start + shift;
    shift += lines.length - (end - start);
    return lines.length > 0 ? { first, last: first + lines.length - 1 } : [];
  });
  const formatting = ranges.length > 0 ? services.language?.format?.(file.path, content.text, ranges) : undefined;
  const text = formatting && (await within(EDITOR_WAIT_MS, formatting, signal));
  if (!text || text === content.text) return;
  const after = content.edited(narrowed(content.text, [{ start: 0, end: content.text.length, text }]));
  await commit([{ file, after, seenByModel: false }], services, signal);
}
