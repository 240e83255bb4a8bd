import type { SyntaxNode } from 'unbash';
import { cached } from '../../base/collections';
import { ToolError } from '../../base/errors';
import type { Effects, PathArg } from './effects';
import type { Arg } from './options';
import type { ShellFunction, State, WalkResult } from './walk/state';
import type { ExpansionContext } from './walk/words';

const MAX_DEPTH = 64;
const MAX_STEPS = 50_000;
const MAX_WORDS = 200_000;

/** One command that a line runs. */
export interface Command extends Pick<Effects, 'onlyReads' | 'takesData' | 'onlyExact' | 'unknown' | 'operation'> {
  /** The text for display. */
  shown: string;
  /** The program first, without the variables before it. */
  args: Arg[];
  /** The spellings that an allow rule may match. They keep any path or variable that could change what runs. */
  plain: string[];
  /** Further spellings that only deny and ask rules match. */
  disguised: string[];
  /** Other ways to run the same tool. Their rules apply unless a specific deny or ask matches this spelling. */
  equivalent?: string[];
  /** The commands that launch it or of which it is another spelling. */
  via: string[];
  /** An allow rule for a command in `via` covers this command too if its pattern contains this word. */
  key: string;
  /** It needs no allow of its own. Only a specific deny or ask rule, not `*`, applies to it. */
  incidental: boolean;
  /** It reads a path that cannot be known. */
  readsUnknownPath?: boolean;
  /** A secret variable that the command might print, which makes even a read-only command ask. */
  secret?: string;
  /** It may run its standard input, so "Always" cannot describe it with a pattern. */
  runsInput?: boolean;
  folder: string | undefined;
  host: string | undefined;
}

export interface PathUse extends PathArg {
  folder: string | undefined;
  host: string | undefined;
  command?: Command;
  /** The sandbox keeps the command from denied files. */
  isConfined?: boolean;
  /** The line writes to some file before this. */
  followsWrite?: boolean;
}

/** The commands, paths and hosts found in a line. */
export class Analysis {
  readonly paths: PathUse[] = [];
  readonly hosts = new Set<string>();
  /** Code that may run at any later time: traps, and functions that the line only defines. */
  readonly deferred: ((last: State[]) => void)[] = [];
  readonly called = new Set<ShellFunction>();
  /** The line has removed or replaced a folder, so the disk no longer says what exists. */
  movesFolders = false;
  /** The paths that it has written to so far, as given. */
  readonly changed = new Set<string | undefined>();
  writes = false;
  steps = 0;
  private words = 0;
  private readonly byKey = new Map<string, Command>();

  get commands(): Command[] {
    return [...this.byKey.values()];
  }

  /** Returns the earlier copy if there is one, since loops and branches visit the same command often. */
  add(command: Command): Command {
    const { plain, disguised, via, incidental, unknown, onlyReads, folder, host } = command;
    const key = [...plain, ...disguised, ...via, incidental, unknown, onlyReads, folder, host].join('\0');
    return cached(this.byKey, key, () => command);
  }

  /** Counts a command, so that no line can keep the check busy for long. */
  step(words = 0): void {
    this.words += words;
    if (++this.steps <= MAX_STEPS && this.words <= MAX_WORDS) return;
    const limit = this.steps > MAX_STEPS ? `${MAX_STEPS} commands` : `${MAX_WORDS} words`;
    throw new ToolError(`The line holds more than ${limit} to check. Split it, or put it in a script file.`);
  }
}

/** The context in which one part of the line is analysed. */
export interface Scope extends ExpansionContext {
  analysis: Analysis;
  depth: number;
  host?: string;
  via: string[];
  incidental: boolean;
  input?: Arg;
  /** The shell that the line names for this stretch, if any. */
  shell?: string;
  inParameter?: boolean;
  /** Collects the states in which `break`, `continue` or `return` leaves. */
  exits: State[];
  calling: ShellFunction[];
  walk(node: SyntaxNode, states: State[], scope: Scope): WalkResult;
  walkText(text: string, state: State, scope: Scope): WalkResult;
}

/** A builtin's effects. `after` gives the shell's state once it has run. */
export interface BuiltinEffects extends Effects {
  after?(scope: Scope): WalkResult;
}

export type Builtin = (args: Arg[], state: State, scope: Scope) => BuiltinEffects;

export const tooDeep = () =>
  new ToolError(`The line is nested more than ${MAX_DEPTH} levels deep. Split it, or put it in a script file.`);

export function deeper(scope: Scope, changes?: Partial<Scope>): Scope {
  if (scope.depth >= MAX_DEPTH) throw tooDeep();
  return { ...scope, depth: scope.depth + 1, ...changes };
}

/** Records something that is judged like a command but has no program, such as an assignment. */
export function note(shown: string, state: State, scope: Scope, overrides?: Partial<Command>): void {
  const { via, incidental, host } = scope;
  const known = { shown, args: [], plain: [shown], disguised: [], key: shown, takesData: true, onlyExact: true };
  scope.analysis.add({ ...known, via, incidental, host, folder: state.folder, ...overrides });
}

/** Syntax that another shell reads differently: dash runs `((a))` as two subshells, and `a &>f b` as two commands. */
export function noteBashSyntax(shown: string, state: State, scope: Scope): void {
  const { shell = 'bash' } = scope;
  if (shell !== 'bash') note(shown, state, scope, { unknown: `${shell} may read this differently from bash.` });
}

export function usePaths(paths: readonly PathArg[], state: State, { analysis, host }: Scope, command?: Command): void {
  const followsWrite = analysis.writes;
  for (const path of paths) {
    if (path.access === 'place' && host !== undefined) continue;
    if (path.access === 'change' || (path.access === 'edit' && path.arg.value !== '/dev/null')) analysis.writes = true;
    if (path.access === 'change') analysis.changed.add(path.arg.value);
    if (path.access === 'change' && path.below) analysis.movesFolders = true;
    analysis.paths.push({ ...path, folder: state.folder, host, command, followsWrite });
  }
}
