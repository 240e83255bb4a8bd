import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { quietly } from '../../../core/base/errors';
import type { Workspace } from '../../../core/base/workspace';
import { gitOptions, gitOutput } from '../../undo/git/git';
import { ListingCache } from '../listings';
import { entryAt } from '../move-aside';
import { gitFolderAt, isGitFolder, realPathOf, repositoryFolderOf, textAt } from './git-folders';

/** The entries of a git folder that name programs, or other places to read config from. */
const CONTROL_ENTRIES = ['config', 'config.worktree', 'commondir', 'hooks', 'remotes', 'branches'];

/** Git must be able to write these, and `--continue` later obeys them. Each comes with its lines that run a program. */
export const INSTRUCTION_FILES: Record<string, RegExp> = {
  'rebase-merge/git-rebase-todo': /^\s*(x|exec)\s/,
  'rebase-merge/strategy': /^(?!(ort|recursive|resolve|octopus|ours|subtree|)$)/,
  'sequencer/opts': /strategy(?!-option|\s*=\s*(ort|recursive|resolve|octopus|ours|subtree)$)/i,
  'rebase-apply/apply-opt': /^(?!(\s*'?(-[pC]\d+|--whitespace=[\w-]+|--ignore-[a-z-]+|--reject)'?)*\s*$)/,
};

/** Large, and a link in these cannot make git overwrite a file of a command's choosing. */
const NOT_WALKED = new Set(['objects', 'lfs', 'annex', 'hooks']);

/** The repositories within a command's reach, at one moment. All paths have their links resolved. */
export interface GitSurvey {
  /** Each `.git`, be it a folder, a file or a link. */
  markers: string[];
  /** The git folder that each marker leads to. */
  targets: Map<string, string | undefined>;
  /** The folders that git writes to for the workspace's own work trees. */
  own: string[];
  /** Every git folder, those of submodules and linked worktrees included. */
  folders: Set<string>;
  /** The `CONTROL_ENTRIES` that exist. */
  controls: Set<string>;
  /** The text of each config and instruction file. */
  texts: Map<string, string>;
  links: Set<string>;
}

export class GitSurveyor {
  private readonly listings = new ListingCache((_, entry) => entry.isSymbolicLink() || entry.name === 'HEAD');
  private readonly remembered = new Map<string, { stamps: string; inputs: string[]; paths: string[] }>();

  constructor(private readonly workspace: Workspace) {}

  /** `found` holds each `.git` and `HEAD` that the search of the workspace came across. */
  async survey(found: readonly string[]): Promise<GitSurvey> {
    const { roots, repository, home } = this.workspace;
    // A repository of the whole home folder holds the user's dotfiles, not this project.
    const above = repository && repository.top !== home ? [repository.top] : [];
    const tops = [...roots, ...above].flatMap((top) => realPathOf(top) ?? []);
    const named = (name: string) =>
      found.filter((path) => basename(path) === name).flatMap((path) => realPathOf(dirname(path)) ?? []);
    const markers = new Set([...tops, ...named('.git')].map((top) => join(top, '.git')).filter(entryAt));
    for (const marker of markers) for (const hidden of await this.unsearchedSubmodules(marker)) markers.add(hidden);
    const own = [...new Set(tops.flatMap((top) => repositoryFolderOf(top) ?? []))];
    const folders = new Set([
      ...own,
      ...[...markers].filter((marker) => entryAt(marker)?.isDirectory()),
      ...named('HEAD').filter(isGitFolder),
    ]);
    const links = this.walk(folders);
    const inEach = (names: string[]) => [...folders].flatMap((folder) => names.map((name) => join(folder, name)));
    const texts = inEach(['config', 'config.worktree', ...Object.keys(INSTRUCTION_FILES)]).flatMap((path) =>
      entryAt(path) ? [[path, textAt(path) ?? UNREADABLE] as const] : [],
    );
    const controls = new Set(inEach(CONTROL_ENTRIES).filter(entryAt));
    const targets = new Map([...markers].map((marker) => [marker, gitFolderAt(marker)]));
    return { markers: [...markers], targets, own, folders, controls, texts: new Map(texts), links };
  }

  /** The config files and hooks that git uses from outside its folders. They need not exist. */
  async pathsInUse({ markers, controls }: GitSurvey): Promise<string[]> {
    const configured: string[] = [];
    for (const marker of markers) configured.push(...(await this.configuredPaths(marker)));
    const linkedHooks = [...controls, ...configured].flatMap((folder) =>
      (quietly(() => readdirSync(folder, { withFileTypes: true })) ?? [])
        .filter((entry) => entry.isSymbolicLink())
        .flatMap(({ name }) => realPathOf(join(folder, name)) ?? []),
    );
    return [...new Set([...configured, ...linkedHooks])];
  }

  /** Adds the git folders that lie inside `folders` to them, and returns the links in all. */
  private walk(folders: Set<string>): Set<string> {
    const links = new Set<string>();
    const queue = new Set(folders);
    for (const folder of queue) {
      const listing = this.listings.of(folder);
      if (listing.kept.length > 0 && isGitFolder(folder)) folders.add(folder);
      for (const path of listing.kept) if (entryAt(path)?.isSymbolicLink()) links.add(path);
      for (const inner of listing.folders)
        if (!folders.has(folder) || !NOT_WALKED.has(basename(inner))) queue.add(inner);
    }
    return links;
  }

  /** `git status` enters each submodule that the index names, even one in `node_modules`, which is not searched. */
  private async unsearchedSubmodules(marker: string): Promise<string[]> {
    const paths = await this.remember(`index ${marker}`, [join(gitFolderAt(marker) ?? marker, 'index')], async () => {
      const rows = await this.git(marker, ['ls-files', '--stage', '-z', '--', '*node_modules*']);
      return rows.filter((row) => row.startsWith('160000')).map((row) => row.slice(row.indexOf('\t') + 1));
    });
    const tops = paths.flatMap((path) => realPathOf(join(dirname(marker), path)) ?? []);
    return tops.map((top) => join(top, '.git')).filter(entryAt);
  }

  private configuredPaths(marker: string): Promise<string[]> {
    const { home, configHome } = this.workspace;
    const top = dirname(marker);
    const from = (folder: string, path: string) => resolve(folder, path.replace(/^~(?=\/)/, home));
    const usual = [join(home, '.gitconfig'), join(configHome, 'git/config')];
    return this.remember(`config ${marker}`, [join(gitFolderAt(marker) ?? marker, 'config')], async () => {
      const fields = await this.git(marker, ['config', '--list', '--show-origin', '-z']);
      const paths = fields.flatMap((origin, index) => {
        if (index % 2 === 1 || !origin.startsWith('file:')) return [];
        const file = from(top, origin.slice('file:'.length));
        const [key = '', value = ''] = (fields[index + 1] ?? '').split(/\n(.*)/s);
        if (/^include(if\..+)?\.path$/.test(key)) return [file, from(dirname(file), value)];
        if (key !== 'core.hookspath') return file;
        // Husky's generated hooks run the files of the folder above them.
        const hooks = from(top, value).replace(/(\/\.husky)\/_$/, '$1');
        return [file, ...(hooks === top ? HOOKS.map((name) => join(top, name)) : [hooks])];
      });
      return [...new Set([...usual, ...paths])];
    });
  }

  private async git(marker: string, args: string[]): Promise<string[]> {
    const { env } = this.workspace;
    const options = gitOptions(dirname(marker), env, { GIT_CONFIG_GLOBAL: env.GIT_CONFIG_GLOBAL });
    // A command may have left a pipe where git expects a file.
    return (await gitOutput(args, { ...options, timeout: GIT_MS }))?.toString().split('\0') ?? [];
  }

  /** Starts git again only once one of `files`, or of the paths that it gave, has changed. */
  private async remember(key: string, files: string[], find: () => Promise<string[]>): Promise<string[]> {
    const known = this.remembered.get(key);
    if (known && known.stamps === stampsOf(known.inputs)) return known.paths;
    const before = stampsOf(files);
    const paths = await find();
    const results = paths.filter((path) => path.startsWith('/'));
    this.remembered.set(key, { paths, inputs: [...files, ...results], stamps: before + stampsOf(results) });
    return paths;
  }
}

export const UNREADABLE = '\0';
const GIT_MS = 5000;
const HOOKS = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
  post-commit pre-rebase post-checkout post-merge pre-push pre-auto-gc post-rewrite reference-transaction
  post-index-change`.split(/\s+/);

function stampsOf(paths: string[]): string {
  const stats = paths.map((path) => quietly(() => statSync(path, { throwIfNoEntry: false })));
  return stats.map((stat) => `${stat?.ino} ${stat?.ctimeMs} ${stat?.size};`).join('');
}
