import type { Disk } from '../../base/disk';
import { ToolError } from '../../base/errors';
import { oneLine } from '../../base/strings';
import type { Workspace } from '../../base/workspace';
import type { CommandPermission } from '../decision';
import { walkPowerShell } from '../powershell/walk';
import { Analysis, note, type Scope, tooDeep } from './analysis';
import { existingFunctions } from './walk/functions';
import { freshState, statesOf } from './walk/state';
import { walk, walkText } from './walk/walk';

const MAX_BYTES = 1024 * 1024;

/** Finds the commands, paths and hosts of a line. Runs nothing. Throws a `ToolError` for a line beyond the limits. */
export function analyse(need: CommandPermission, workspace: Workspace, disk: Disk): Analysis {
  const { line, dialect, folder, env, host } = need;
  if (line.length > MAX_BYTES || Buffer.byteLength(line) > MAX_BYTES) {
    throw new ToolError('The line is longer than 1 MB. Write the text to a file first, then run a short command.');
  }
  const analysis = new Analysis();
  const isRemote = host !== undefined;
  const state = { ...freshState(isRemote ? undefined : folder, env), functions: existingFunctions(need.functions) };
  const start = { depth: 0, via: [], incidental: false, exits: [], calling: [] };
  // Some programs take their defaults from variables, and the terminal's may differ from Reins's own.
  const withVariables = { ...workspace, env: { ...workspace.env, ...env } };
  const scope: Scope = { ...start, analysis, workspace: withVariables, disk, host, isRemote, walk, walkText };
  if (host !== undefined) analysis.hosts.add(host);
  if (line.includes('\0'))
    note(oneLine(line, 200), state, scope, { unknown: 'It holds a NUL, which the shell drops.' });

  try {
    if (dialect === 'powershell') walkPowerShell(line, state, scope);
    const last = dialect === 'bash' ? statesOf(walkText(line.replaceAll('\0', ''), state, scope)) : [];
    if (need.unexpanded) walkText(need.unexpanded, state, { ...scope, incidental: true });
    for (const run of analysis.deferred) run(last);
  } catch (error) {
    // A chain of thousands of operators nests without any bracket.
    throw error instanceof RangeError ? tooDeep() : error;
  }
  if (analysis.commands.every(({ incidental }) => incidental))
    note(oneLine(line, 200), state, scope, { onlyReads: true });
  return analysis;
}
