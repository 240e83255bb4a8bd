import type { Disk } from '../../disk';
import { ToolError } from '../../errors';
import { oneLine } from '../../text';
import type { Workspace } from '../../workspace';
import type { CommandNeed } from '../need';
import { Analysis, note, type Scope, tooDeep } from './analysis';
import { readPowerShell } from './powershell';
import { freshState, statesOf } from './state';
import { walk, walkText } from './walk';

const MAX_BYTES = 1024 * 1024;

/** Finds the commands, paths and hosts of a line. Runs nothing. Throws a `ToolError` for a line beyond the limits. */
export function analyse({ line, dialect, folder, env, host }: CommandNeed, workspace: Workspace, disk: Disk): Analysis {
  if (line.length > MAX_BYTES || Buffer.byteLength(line) > MAX_BYTES) {
    throw new ToolError('The line is longer than 1 MB. Write the text to a file first, then run a short command.');
  }
  const analysis = new Analysis();
  const isRemote = host !== undefined;
  const state = freshState(isRemote ? undefined : folder, env);
  const start = { depth: 0, via: [], incidental: false, exits: [], calling: [] };
  const scope: Scope = { ...start, analysis, workspace, disk, host, isRemote, walk, walkText };
  if (host !== undefined) analysis.hosts.add(host);
  if (line.includes('\0'))
    note(oneLine(line, 200), state, scope, { unknown: 'It holds a NUL, which the shell drops.' });

  try {
    if (dialect === 'powershell') readPowerShell(line, state, scope);
    const last = dialect === 'bash' ? statesOf(walkText(line.replaceAll('\0', ''), state, scope)) : [];
    for (const run of analysis.deferred) run(last);
  } catch (error) {
    // A chain of thousands of operators nests without any bracket.
    throw error instanceof RangeError ? tooDeep() : error;
  }
  if (analysis.commands.every(({ incidental }) => incidental))
    note(oneLine(line, 200), state, scope, { onlyReads: true });
  return analysis;
}
