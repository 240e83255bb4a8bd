import { note, type Scope, usePaths } from '../bash/analysis';
import { pathsFor } from '../bash/effects';
import { type Arg, literal } from '../bash/options';
import { invoke, siteOf } from '../bash/walk/invoke';
import { distinct, type State, statesOf } from '../bash/walk/state';
import { type CmdletArg, cmdletEffects, findCmdlet, isOtherDrive } from './cmdlets';
import { type PowerShellCommand, type PowerShellWord, parsePowerShell } from './parse';

const SETS_LOCATION = /^(set-location|cd|chdir|sl)$/i;
const USES_LOCATION_STACK = /^((push|pop)-location|pushd|popd)$/i;

/** Records each command of a line, as `walk` does for bash. */
export function walkPowerShell(line: string, start: State, scope: Scope): void {
  const commands = parsePowerShell(line);
  if (!commands) {
    walkUnknown(line.trim(), start, scope);
    return;
  }
  let states = [start];
  let pipesFiles = false;
  for (const command of commands) {
    pipesFiles &&= command.isPiped;
    const takesFiles = pipesFiles;
    states = distinct(states.flatMap((state) => walkCommand(command, takesFiles, state, scope)));
    pipesFiles ||= mayGiveFiles(command, scope);
  }
}

/** False where the command is known to give only text. */
function mayGiveFiles({ words: [program] }: PowerShellCommand, { workspace }: Scope): boolean {
  const name = program?.text ?? '';
  const cmdlet = findCmdlet(name, workspace.platform);
  if (!cmdlet) return !/^(git|npm|npx|node|python3?|dotnet|cargo|go|docker|rg)$/i.test(name);
  return !/^(Get-Content|Write-Output|Out-String)$/.test(cmdlet.name);
}

function walkCommand(
  { words, targets, isPiped }: PowerShellCommand,
  pipesFiles: boolean,
  state: State,
  outer: Scope,
): State[] {
  const scope = isPiped ? { ...outer, input: { shown: 'a pipe' } } : outer;
  const program = words[0]?.text ?? '';
  const args = words.map(argOf);
  usePaths(pathsFor('edit', targets.map(targetOf)), state, scope);
  if (SETS_LOCATION.test(program) && isPlainFolder(words)) {
    const after = statesOf(invoke({ variables: [], args: [literal('cd'), ...args.slice(1)] }, state, scope));
    invoke({ variables: [], args, effects: { harmless: true, takesData: true } }, state, scope);
    return after;
  }
  const cmdlet = findCmdlet(program, scope.workspace.platform);
  if (cmdlet) {
    const { values, parameters } = bind(words.slice(1));
    // Select-String searches piped text, where the other cmdlets take it for a path.
    const effects = cmdletEffects(
      cmdlet,
      values,
      parameters,
      cmdlet.takesPattern ? pipesFiles : isPiped,
      siteOf(state, scope),
    );
    invoke({ variables: [], args, effects }, state, scope);
    // A deny of the cmdlet holds for its aliases.
    const spelledOut = [literal(cmdlet.name), ...args.slice(1)];
    if (cmdlet.name !== program)
      invoke({ variables: [], args: spelledOut, effects: { harmless: true, takesData: true } }, state, scope);
    return [state];
  }
  const unknown = words.some(({ followsComma }) => followsComma)
    ? 'A list may reach it as one argument or several.'
    : undefined;
  if (unknown) note(words.map(({ text }) => text).join(' '), state, scope, { unknown });
  const moves = SETS_LOCATION.test(program) || USES_LOCATION_STACK.test(program);
  invoke({ variables: [], args, reach: 'programs' }, state, scope);
  return [moves ? { ...state, folder: undefined } : state];
}

const argOf = ({ text, value }: PowerShellWord): Arg =>
  value === undefined || (/[*?[]/.test(value) && !/^\?$/.test(text)) ? { shown: text } : { value, shown: text };

const targetOf = (path: string): Arg => (/[*?[`]/.test(path) || isOtherDrive(path) ? { shown: path } : literal(path));

function isPlainFolder([, folder, ...more]: PowerShellWord[]): boolean {
  return (
    folder?.value !== undefined &&
    more.length === 0 &&
    !/^[~+-]|[*?[`]|:$/.test(folder.value) &&
    !isOtherDrive(folder.value)
  );
}

/** Separates parameters from values. A switch cannot be told from a parameter, so its name marks the next value too. */
function bind(words: PowerShellWord[]): { values: CmdletArg[]; parameters: string[] } {
  const values: CmdletArg[] = [];
  const parameters: string[] = [];
  let pending: string | undefined;
  for (const { text, value, isQuoted, followsComma } of words) {
    const [, name, attached] = (!isQuoted && !followsComma && /^-([a-z]\w*)(?::(.*))?$/i.exec(text)) || [];
    if (name) {
      pending = name.toLowerCase();
      parameters.push(pending);
      if (!attached) continue;
    }
    values.push({
      value: attached ?? value,
      shown: text,
      parameter: followsComma ? values.at(-1)?.parameter : pending,
    });
    pending = undefined;
  }
  return { values, parameters };
}

/** Also judges the commands that can be made out, so that a denied one is denied and not merely asked about. */
function walkUnknown(line: string, state: State, scope: Scope): void {
  note(line, state, scope, { unknown: 'Only plain PowerShell commands, in pipelines and lists, can be understood.' });
  for (const piece of line.split(/[;|&(){}\r\n]+/)) {
    const texts = piece.slice(0, 8192).match(/'[^']*'|"[^"]*"|\S+/g) ?? [];
    const words = texts.map((text) => ({
      text,
      value: text.replace(/^['"]|['"]$/g, ''),
      isQuoted: false,
      followsComma: false,
    }));
    const start = texts[1] === '=' ? 2 : 0;
    const command = { words: words.slice(start), targets: [], isPiped: false };
    if (/^['"]?[a-z.]/i.test(texts[start] ?? '')) walkCommand(command, false, state, { ...scope, incidental: true });
  }
}
