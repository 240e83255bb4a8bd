import { realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { messageOf, ReinsError } from '../engine/light';

export const usageError = (message: string) => new ReinsError('usage', message);

const WORKSPACE_FLAGS = { dir: { type: 'string' }, 'no-project-config': { type: 'boolean' } } as const;

/**
 * An argument such as "- fix this" is text, not a flag. A NUL in front, which no real argument has, hides it from the
 * parser.
 */
const STARTS_LIKE_A_LIST = /^-+\s/;
const TEXT_MARK = '\0';

export interface WorkspaceFlags {
  dir?: string;
  'no-project-config'?: boolean;
}

export function parseArguments<const Flags extends ParseArgsOptionsConfig>(args: string[], flags: Flags) {
  try {
    const parsed = parseArgs({
      args: args.map((arg) => (STARTS_LIKE_A_LIST.test(arg) ? TEXT_MARK + arg : arg)),
      options: { ...WORKSPACE_FLAGS, ...flags },
      allowPositionals: true,
    });
    return { values: parsed.values, positionals: parsed.positionals.map((word) => word.replace(TEXT_MARK, '')) };
  } catch (error) {
    const [cause] = messageOf(error).split(/\. |\n/);
    throw usageError(`${cause}. "reins --help" lists the flags; put -- before text that starts with a dash.`);
  }
}

export function positiveNumber(flag: string, given: string | undefined, { whole = false } = {}): number | undefined {
  if (given === undefined) return undefined;
  const value = Number(given);
  if (value > 0 && (whole ? Number.isInteger(value) : Number.isFinite(value))) return value;
  throw usageError(`--${flag} takes a ${whole ? 'whole ' : ''}number above 0, not "${given}".`);
}

export function formatOf(given = 'text'): 'text' | 'json' {
  // "default" is opencode's name for text.
  if (given === 'text' || given === 'default') return 'text';
  if (given === 'json') return given;
  throw usageError(`--format takes "text" or "json", not "${given}".`);
}

export function rootOf({ dir }: WorkspaceFlags): string {
  const folder = resolve(dir ?? '.');
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw usageError(`--dir: ${folder} is not a folder.`);
  if (dir === undefined && dirname(folder) === folder) {
    throw usageError(
      `Reins does not take the whole disk as its workspace unasked. Go to a project's folder, or pass --dir.`,
    );
  }
  return realpathSync.native(folder);
}
