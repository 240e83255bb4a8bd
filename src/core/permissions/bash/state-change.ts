import type { PipelineNode } from 'unbash';
import { literal, tableOf } from './options';
import { hostOf, readSsh } from './programs/ssh';

export type StateChange =
  | { kind: 'folder' | 'variables' | 'source' }
  /** `words` is the whole command, unquoted. */
  | { kind: 'ssh'; host: string; words: string[] };

const KINDS = tableOf<'folder' | 'variables' | 'source'>({
  'cd pushd popd': 'folder',
  'export unset alias declare typeset': 'variables',
  'source .': 'source',
});

const MAY_CHANGE_STATE = /^\s*((cd|pushd|popd|export|unset|alias|declare|typeset|source|\.|\S*ssh)(\s|$)|\w+=)/;

/** Says what a line changes, where it does nothing but change the shell's state or open an ssh session. */
export async function stateChangeOf(line: string): Promise<StateChange | undefined> {
  if (!MAY_CHANGE_STATE.test(line)) return undefined;
  const { parse } = await import('unbash');
  const { commands, errors } = parse(line);
  if (errors?.length || commands.some(({ background }) => background)) return undefined;
  const changes = commands
    .flatMap(({ command }) => (command.type === 'AndOr' ? command.commands : [command]))
    .map(changeOf);
  return changes.includes(undefined) ? undefined : changes.at(-1);
}

function changeOf(command: PipelineNode): StateChange | undefined {
  if (command.type !== 'Command') return undefined;
  if (!command.name) return command.redirects.length === 0 ? { kind: 'variables' } : undefined;
  const words = [command.name, ...command.args].map((word) => (word.type === 'Word' ? word.value : word.text));
  const [program = '', ...args] = words;
  if (/(^|\/)ssh$/.test(program)) return command.redirects.length === 0 ? sessionOf(words) : undefined;
  const kind = KINDS.get(program);
  const onlyPrints = kind === 'variables' && (args.length === 0 || args.includes('-p'));
  return kind && !onlyPrints ? { kind } : undefined;
}

function sessionOf(words: string[]): StateChange | undefined {
  const { destination, command, has } = readSsh(words.slice(1).map(literal));
  if (!destination?.value || command.length > 0 || has('-f -G -N -n -O -Q -V -W')) return undefined;
  return { kind: 'ssh', host: hostOf(destination.value), words };
}
