import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, win32 } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/base/errors';
import type { Environment } from '../../core/base/workspace';
import type { UserShell } from '../../core/shell/shell';
import { bareShell } from '../shell/session-environment';
import { TempFolder } from '../shell/temp-folder';
import { definitionsIn } from './definitions';
import { DUMP_SCRIPTS, type ShellFamily, WRITE_ENVIRONMENT } from './dump-scripts';

const LONGEST_WAIT_MS = 10_000;
/** A shell that has not reported a prompt by then may have no shell integration. */
const PROMPT_WITHIN_MS = 3000;

interface TerminalProfile {
  program: string;
  args: string[];
  hasShellIntegration: boolean;
}

/** Real terminals of the editor, which the user does not see. Each call returns a function that closes one. */
export interface HiddenTerminals {
  /** Undefined where no terminal may be opened, as in a workspace that is not trusted. */
  defaultProfile(): TerminalProfile | undefined;
  /** Opens the default profile, and types the line once the shell has reported its first prompt. */
  typeAtPrompt(line: string, folder: string, env: Record<string, string>): () => void;
  run(program: string, args: string[], folder: string, env: Record<string, string>): () => void;
}

/** These belong to that one terminal, or would make a line do something other than it says. */
const NOT_CARRIED =
  /^(REINS_(DUMP|NODE|NODE_OPTIONS|NO_PROMPT)|VSCODE_(INJECTION|NONCE|STABLE|PREVENT_SHELL_HISTORY|SHELL_\w+|ENV_\w+)|ELECTRON_RUN_AS_NODE|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|PROMPT_COMMAND|PS[0-4]|SHLVL|PWD|OLDPWD|_|COLUMNS|LINES|fish_private_mode)$/;

/**
 * No API tells what a terminal's variables are: they come from settings, other extensions and start-up files. So a
 * real terminal is opened, and its shell writes them down.
 */
export const userShellReader = (terminals: HiddenTerminals) => async (root: string) => {
  const temp = new TempFolder();
  const closers: (() => void)[] = [];
  const failure = (cause: string): UserShell => ({
    ...bareShell(process.env),
    notice: `Commands get only the editor's own environment, without the variables and aliases of the user's terminal: ${cause}.`,
  });
  try {
    const profile = terminals.defaultProfile();
    if (!profile) return bareShell(process.env);
    const user = await firstDump(terminals, withKnownShell(profile), root, temp, closers);
    const name = win32.basename(profile.program);
    return (
      user ??
      failure(
        `${name} did not reach its prompt in ${LONGEST_WAIT_MS / 1000} s. A start-up file may be slow, or may ask a question`,
      )
    );
  } catch (error) {
    return failure(messageOf(error));
  } finally {
    for (const close of closers) close();
    temp.remove();
  }
};

function familyOf(program: string): ShellFamily | undefined {
  const name = win32
    .basename(program)
    .toLowerCase()
    .replace(/\.exe$/, '');
  if (/^(pwsh|powershell)/.test(name)) return 'powershell';
  if (/^(sh|dash|m?ksh)$/.test(name)) return 'sh';
  return (['bash', 'zsh', 'fish'] as const).find((family) => name.startsWith(family));
}

/** Another shell's start-up files are out of reach, but the variables that the editor adds are not. */
function withKnownShell(profile: TerminalProfile): TerminalProfile {
  if (familyOf(profile.program)) return profile;
  return { program: process.platform === 'win32' ? 'powershell.exe' : '/bin/sh', args: [], hasShellIntegration: false };
}

/**
 * Nothing is typed before a prompt is reported, since it could answer a question or reach an attached tmux. Where no
 * report comes, a second shell gets the script as an argument.
 */
async function firstDump(
  terminals: HiddenTerminals,
  { program, args, hasShellIntegration }: TerminalProfile,
  root: string,
  temp: TempFolder,
  closers: (() => void)[],
): Promise<UserShell | undefined> {
  const family = familyOf(program) ?? 'sh';
  const { text, line, flags } = DUMP_SCRIPTS[family];
  const folders: string[] = [];
  const prepare = (name: string) => {
    const folder = temp.subfolder(name);
    writeFileSync(join(folder, 'dump'), text);
    writeFileSync(join(folder, 'env.cjs'), WRITE_ENVIRONMENT);
    folders.push(folder);
    return { REINS_DUMP: folder, REINS_NODE: process.execPath, VSCODE_PREVENT_SHELL_HISTORY: '1' };
  };
  const started = Date.now();
  const isTyped = hasShellIntegration && family !== 'sh';
  if (isTyped) closers.push(terminals.typeAtPrompt(` ${line}`, root, prepare('typed')));
  let isGiven = false;
  while (Date.now() - started < LONGEST_WAIT_MS) {
    const done = folders.find((folder) => existsSync(join(folder, 'env.json')));
    if (done) return readDump(done);
    if (!isGiven && (!isTyped || Date.now() - started > PROMPT_WITHIN_MS)) {
      isGiven = true;
      closers.push(
        terminals.run(program, [...args, ...flags, line], root, { ...prepare('given'), REINS_NO_PROMPT: '1' }),
      );
    }
    await sleep(20);
  }
  return undefined;
}

function readDump(folder: string): UserShell {
  const all: Environment = JSON.parse(readFileSync(join(folder, 'env.json'), 'utf8'));
  const variables = Object.entries({ ...all, NODE_OPTIONS: all.REINS_NODE_OPTIONS || all.NODE_OPTIONS || undefined });
  const names = join(folder, 'names');
  return {
    env: Object.fromEntries(variables.filter(([name, value]) => value !== undefined && !NOT_CARRIED.test(name))),
    ...definitionsIn(existsSync(names) ? readFileSync(names, 'utf8').split('\0') : []),
  };
}
