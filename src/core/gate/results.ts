import type { Entry } from '../../protocol/entries';
import type { Config } from '../base/config';
import { cutMiddle } from '../base/strings';
import { subfolderInstructions } from '../context/instructions';
import type { ModelInfo } from '../models/model';
import type { Thread } from '../thread/thread';
import type { ToolResult } from '../tool-api/tool';

const LONGEST_OUTPUT = 55_000;

/** At about four characters a token, one result then takes at most a quarter of a small window. */
export function bounded(result: ToolResult, { contextLimit = Infinity }: ModelInfo): ToolResult {
  const output = cutMiddle(result.output, Math.min(LONGEST_OUTPUT, contextLimit)).toWellFormed();
  return { ...result, output: output.trim() ? output : '(no output)' };
}

const deliveredFiles = new WeakMap<readonly Entry[], { files: Set<string>; scanned: number }>();

/** A subfolder's AGENTS.md comes with the first file that is read there, and again after a compaction. */
export function withSubfolderInstructions(
  result: ToolResult,
  thread: Thread,
  config: Config,
): ToolResult & { instructionFiles?: string[] } {
  if (result.display?.kind !== 'file') return result;
  const { workspace, disk } = thread.session.services;
  const known = deliveredIn(thread.entries);
  const found = subfolderInstructions({
    workspace,
    disk,
    config,
    path: result.display.path,
    known,
    warn: (text) => thread.warn(text),
  });
  if (found.length === 0) return result;
  for (const { file } of found) known.add(file);
  const texts = found.map(({ file, text }) => `Instructions for this folder, from ${file}:\n${text}`);
  return { ...result, output: [result.output, ...texts].join('\n\n'), instructionFiles: found.map(({ file }) => file) };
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
