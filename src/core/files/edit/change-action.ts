import type { FileDiff } from '../../../protocol/display';
import { ToolError } from '../../base/errors';
import { absolutePath, shownPath } from '../../base/paths';
import { headOf } from '../../base/strings';
import type { FileToWrite } from '../../language/language';
import { newProblemOf, problemLines } from '../../language/report';
import type { RequiredPermission } from '../../permissions/decision';
import { notesOnSetting } from '../../text/encoding';
import { changedLineRange } from '../../text/lines';
import type { Action, ToolContext, ToolResult } from '../../tool-api/tool';
import type { FileServices } from '../file-services';
import { isOpenToModel } from '../open-file';
import { commit } from './commit';
import { diffFile } from './diff';
import { placeholderWarning } from './placeholder';
import { type PlannedChange, Planner } from './plan';

const MAX_LOGGED_DIFF = 100_000;
const MAX_QUOTED_DIFF = 2000;
const MAX_NEW_ERRORS = 20;

/** Plans changes to `paths` now, and makes exactly those once they are permitted. */
export async function changeAction(
  services: FileServices,
  context: ToolContext,
  paths: readonly string[],
  plan: (planner: Planner) => Promise<PlannedChange[]>,
): Promise<Action> {
  const { workspace } = context;
  const absolute = [...new Set(paths.map((path) => absolutePath(path, workspace)))];
  const needs = [...new Set(paths)].map((path): RequiredPermission => ({ kind: 'path', name: 'edit', path }));
  const first = shownPath(absolute[0] ?? workspace.root, workspace);
  const title = absolute.length > 1 ? `${first} and ${absolute.length - 1} more` : first;
  try {
    const planner = new Planner(services, context);
    const changes = await plan(planner);
    const preview = (change: PlannedChange) => ({ ...diffOf(change), before: '', after: '', ...sidesOf(change) });
    return {
      title,
      needs,
      preview: () => ({ kind: 'diff', files: changes.map(preview) }),
      run: async () => make(await Promise.all(changes.map((one) => planner.followSave(one))), services, context),
    };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    const mayReveal = absolute.every((path) => isOpenToModel(path, context, services));
    return failingAction({ title, needs }, new ToolError(`Nothing was changed. ${error.message}`), mayReveal);
  }
}

/** An error can reveal a file's content. Unless `mayReveal`, the model sees it only after the call is permitted. */
export function failingAction(call: Pick<Action, 'title' | 'needs'>, error: ToolError, mayReveal: boolean): Action {
  return {
    ...call,
    failure: mayReveal ? error.message : undefined,
    preview: () => ({ kind: 'text', text: `This call will fail, and the model will be told:\n${error.message}` }),
    run: () => Promise.reject(error),
  };
}

function sidesOf({ file, after, movedTo }: PlannedChange): { before?: string; after?: string } {
  return {
    ...(file.bytes && { before: file.content?.text ?? '' }),
    ...((after ?? movedTo) && { after: after?.text ?? '' }),
  };
}

function diffOf(change: PlannedChange): FileDiff {
  const diff = diffFile({ path: change.file.path, ...sidesOf(change), replacements: change.replacements });
  return change.movedTo ? { ...diff, movedTo: change.movedTo.path } : diff;
}

async function make(planned: PlannedChange[], services: FileServices, context: ToolContext): Promise<ToolResult> {
  const { policy, signal, thread } = context;
  const readable = planned.flatMap(filesToWrite).filter(({ path }) => policy.mayRead(path));
  const newErrors = await services.language?.watchErrors(readable, signal);
  signal.throwIfAborted();
  await commit(planned, services, signal);
  const changes = await formatAll(planned, services, context);

  const seen: Record<string, string> = {};
  const reports = changes.map((change) => {
    const { file, after, seenByModel } = change;
    const { real } = change.movedTo ?? file;
    if (seenByModel && after) {
      // An edit moves lines, so a partial read no longer says which were seen.
      const sawAll = !change.changedByCommand && services.seen.linesSeen(thread, file.real) === Infinity;
      const whole = change.rewritten || sawAll;
      seen[real] = services.seen.note(thread, real, after.text, { first: 1, last: whole ? Infinity : 0 });
    }
    const diff = diffOf(change);
    const hunks = seenByModel || policy.mayRead(file.path) ? headOf(diff.hunks, MAX_LOGGED_DIFF) : '';
    const text = [reportOn(change, { ...diff, hunks }), formatReport(change, hunks !== ''), placeholderWarning(diff)]
      .filter(Boolean)
      .join('\n');
    return { diff: { ...diff, hunks }, text };
  });
  const found = (await newErrors?.()) ?? [];
  const errors = problemLines(found, context, MAX_NEW_ERRORS);
  const lines = [...reports.map(({ text }) => text), ...(errors.length > 0 ? ['', 'New errors:', ...errors] : [])];
  return {
    output: lines.join('\n'),
    display: { kind: 'diff', files: reports.map(({ diff }) => diff) },
    seen,
    ...(found.length > 0 && { newProblems: found.slice(0, MAX_NEW_ERRORS).map(newProblemOf) }),
  };
}

async function formatAll(
  changes: PlannedChange[],
  services: FileServices,
  context: ToolContext,
): Promise<PlannedChange[]> {
  const mayFormat = Object.keys(context.config.formatters).length > 0 || context.workspace.roots.length > 1;
  if (!mayFormat && !services.language?.format) return changes;
  const { formatted } = await import('../format/format');
  const done: PlannedChange[] = [];
  for (const change of changes) done.push(await formatted(change, services, context));
  return done;
}

/** The model's next edit must quote the file as the formatter left it. A formatter's errors may quote the file too. */
function formatReport({ file, after, unformatted, formatProblems = [] }: PlannedChange, mayQuote: boolean): string {
  const problems = mayQuote ? formatProblems : [];
  if (unformatted === undefined) return problems.join('\n');
  const { hunks } = diffFile({ path: file.path, before: unformatted, after: after?.text });
  const isQuoted = mayQuote && hunks.length <= MAX_QUOTED_DIFF;
  const note = isQuoted
    ? `A formatter then changed it:\n${hunks}`
    : 'A formatter then changed it. Read it before you edit it again.';
  return [note, ...problems].join('\n');
}

function filesToWrite({ file, after, movedTo }: PlannedChange): FileToWrite[] {
  if (!after) return [];
  if (movedTo || !file.content) return [{ path: (movedTo ?? file).path }];
  return [{ path: file.path, lines: changedLineRange(file.content.text, after.text) }];
}

const VERBS = { added: 'Created', changed: 'Edited', deleted: 'Deleted' };

function reportOn({ file, movedTo, inexact }: PlannedChange, diff: FileDiff): string {
  const what = movedTo ? `Moved ${file.shown} to ${movedTo.shown}` : `${VERBS[diff.kind]} ${file.shown}`;
  const lines = [`${what} (+${diff.addedLines} -${diff.removedLines}).`, ...notesOnSetting(file.setting)];
  if (file.unsaved !== undefined) {
    lines.push("The change is in the editor, beside the user's unsaved typing. Commands see it once the user saves.");
  }
  const quoted = inexact && headOf(diff.hunks, MAX_QUOTED_DIFF);
  if (quoted) lines.push('The text differed from yours in spacing or punctuation. The change:', quoted);
  return lines.join('\n');
}
