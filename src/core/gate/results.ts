import type { Entry } from '../../protocol/entries';
import type { InstructionCost } from '../../protocol/events';
import { shownPath } from '../base/paths';
import { cutMiddle } from '../base/strings';
import { instructionsForFile, type StandingInstructions } from '../context/instructions';
import type { ModelInfo } from '../models/model';
import { tokensIn } from '../models/request/size';
import type { Thread } from '../thread/thread';
import type { ToolContext, ToolResult } from '../tool-api/tool';

const LONGEST_OUTPUT = 55_000;

/** At about four characters a token, one result then takes at most a quarter of a small window. */
export function bounded(result: ToolResult, { contextLimit = Infinity }: ModelInfo): ToolResult {
  const output = cutMiddle(result.output, Math.min(LONGEST_OUTPUT, contextLimit)).toWellFormed();
  return { ...result, output: output.trim() ? output : '(no output)' };
}

const deliveredFiles = new WeakMap<readonly Entry[], { files: Set<string>; scanned: number }>();

/** Instructions for a subfolder or for certain paths come with the first such file, and again after a compaction. */
export async function withInstructions(
  result: ToolResult,
  thread: Thread,
  { config, policy }: ToolContext,
): Promise<ToolResult & { instructionFiles?: string[] }> {
  const { display } = result;
  const changed = display?.kind === 'diff' ? display.files.map(({ path, movedTo }) => movedTo ?? path) : [];
  const paths = display?.kind === 'file' ? [display.path] : changed;
  if (paths.length === 0) return result;
  const { workspace, disk } = thread.session.services;
  const standing = (await thread.turn.promptContext)?.instructions;
  const known = deliveredIn(thread.entries);
  const around = { workspace, disk, config, known, standing, mayRead: policy.mayRead };
  const found = paths.flatMap((path) => {
    const some = instructionsForFile({ ...around, path, warn: (text) => thread.warn(text) });
    for (const { file } of some) known.add(file);
    return some;
  });
  if (found.length === 0) return result;
  const isScoped = (file: string) => standing?.scoped.some((rule) => rule.file === file);
  const texts = found.map(
    ({ file, text }) =>
      `Instructions for ${isScoped(file) ? 'files like this' : 'this folder'}, from ${file}:\n${text}`,
  );
  return { ...result, output: [result.output, ...texts].join('\n\n'), instructionFiles: found.map(({ file }) => file) };
}

/** What each file of instructions adds to the thread's requests. */
export function instructionCosts({ parts, scoped }: StandingInstructions, thread: Thread): InstructionCost[] {
  const known = deliveredIn(thread.entries);
  return [...parts, ...scoped.filter(({ file }) => known.has(file))].map(({ file, text }) => ({
    file: shownPath(file, thread.session.services.workspace),
    tokens: tokensIn(text),
  }));
}

function deliveredIn(entries: readonly Entry[]): Set<string> {
  const { files, scanned } = deliveredFiles.get(entries) ?? { files: new Set<string>(), scanned: 0 };
  for (const entry of entries.slice(scanned)) {
    if (entry.type === 'compaction') files.clear();
    if (entry.type === 'result') for (const file of entry.instructionFiles ?? []) files.add(file);
  }
  deliveredFiles.set(entries, { files, scanned: entries.length });
  return files;
}
