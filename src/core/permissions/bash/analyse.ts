import type { Disk } from '../../base/disk';
import { ToolError } from '../../base/errors';
import { oneLine } from '../../base/strings';
import type { Workspace } from '../../base/workspace';
import type { CommandPermission } from '../decision';
import { Analysis, note, type Scope, tooDeep } from './analysis';
import type { Arg } from './options';
import { invoke } from './walk/invoke';
import { freshState, type State, statesOf } from './walk/state';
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

/** Words and simple quoted strings, with nothing that PowerShell would expand, chain or redirect. */
const PLAIN_WORD = /[\w./\\:=+~-]+(?= |$)|'[ -&(-~]*'(?= |$)|"[ !#%-_a-~]*"(?= |$)/g;

/** A word with a wildcard is unknown, because cmdlets expand wildcards themselves, even in quoted text. */
const argOf = (shown: string): Arg =>
  /[*?[]/.test(shown) ? { shown } : { value: shown.replace(/^['"]|['"]$/g, ''), shown };
const argsOf = (text: string) => (text.match(PLAIN_WORD) ?? []).map(argOf);

/** There is no parser for PowerShell, so only one plain command is understood. */
function readPowerShell(line: string, state: State, scope: Scope): void {
  const text = line.trim();
  const args = text.length > 8192 ? [] : argsOf(text);
  const isPlain = args.map(({ shown }) => shown.replaceAll(' ', '')).join('') === text.replaceAll(' ', '');
  if (isPlain && !/^(['"]|(iex|invoke-expression|\.) )/i.test(text)) {
    invoke({ variables: [], args }, state, scope);
    return;
  }
  note(text, state, scope, { unknown: 'Only one plain PowerShell command can be understood.' });
  // Judge the recognisable commands too, so that a denied one is denied and not merely asked about.
  for (const piece of text.split(/[;|&(){}\r\n]+/)) {
    invoke({ variables: [], args: argsOf(piece.slice(0, 8192)) }, state, { ...scope, incidental: true });
  }
}
