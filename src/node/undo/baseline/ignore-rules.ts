import { readFileSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { crc32 } from 'node:zlib';
import ignore, { type Ignore } from 'ignore';
import { quietly } from '../../../core/base/errors';
import type { Workspace } from '../../../core/base/workspace';
import { pathIn } from './inventory';

/** Left out even where no ignore file says so. */
const CACHES = ['node_modules', '__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.DS_Store'];
const ALWAYS = CACHES.map((name) => (name === '.DS_Store' ? `${name}\n` : `${name}/\n`)).join('');

/** The names in a folder that can hold ignore rules. */
export const RULE_FILES = ['.git', '.gitignore'];

/** Programs recreate their caches, so removing one loses nothing. */
export const isCache = (path: string) => path.split(sep).some((name) => CACHES.includes(name));

/** Caches and virtual environments have a .gitignore of `*`. Such a folder is left out as a whole. */
export const ignoresItself = (folder: string) => /^(#.*\r?\n)*\*\s*$/.test(textOf(join(folder, '.gitignore')));

/** The ignore files that bear on one folder, read as git reads them, with or without a repository. */
export class IgnoreRules {
  /** A checksum of the rules, so that the slow matching is only repeated when they change. */
  readonly id: number;
  private matcher?: Ignore;

  private constructor(
    private readonly folder: string,
    private readonly text: string,
    private readonly outer?: IgnoreRules,
  ) {
    this.id = crc32(text, outer?.id) >>> 2;
  }

  /** The rules from above the root: the user's global ones, and those from the top of the repository down. */
  static above(root: string, { configHome, repository }: Workspace): IgnoreRules {
    const top = repository?.top ?? root;
    const between: string[] = [];
    for (let folder = root; folder.startsWith(pathIn(top, '')) && folder !== top; folder = dirname(folder)) {
      between.unshift(dirname(folder));
    }
    const own = new IgnoreRules(root, ALWAYS + textOf(join(configHome, 'git', 'ignore')));
    const rules = between.reduce((outer, folder) => outer.within(folder), own);
    // If the root itself is ignored, say by a repository of dotfiles, the outer rules would hide everything.
    return rules.ignores(pathIn(root, 'any file'), false) ? own : rules;
  }

  within(folder: string, names?: readonly string[]): IgnoreRules {
    const read = (first: string, ...rest: string[]) =>
      !names || names.includes(first) ? textOf(join(folder, first, ...rest)) : '';
    const [excluded, ignored] = [read('.git', 'info', 'exclude'), read('.gitignore')];
    return excluded || ignored ? new IgnoreRules(folder, `${excluded}\n${ignored}`, this) : this;
  }

  ignores(path: string, isFolder: boolean): boolean {
    this.matcher ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(this.text);
    const relative = path.slice(pathIn(this.folder, '').length).replaceAll(sep, '/');
    const { ignored, unignored } = this.matcher.test(isFolder ? `${relative}/` : relative);
    return ignored || (!unignored && (this.outer?.ignores(path, isFolder) ?? false));
  }
}

function textOf(file: string): string {
  const text = quietly(() => (statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : ''));
  return text?.replace(/^\uFEFF/, '') ?? '';
}
