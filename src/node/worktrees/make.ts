import { randomBytes } from 'node:crypto';
import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { quietly, ReinsError } from '../../core/base/errors';
import { type Environment, type WorktreePlace, worktreesFolder } from '../../core/base/workspace';
import { isReachedDirectly } from '../undo/apply';
import { PRIVATE_FOLDER } from '../undo/folders';
import { looksForRepository, openWorkspace } from '../workspace';
import { type BaseFile, MergeBase, stampOf } from './base';
import { asInput, Git } from './git';
import { IgnoredFiles } from './ignored-files';
import type { StoredWorktree } from './records';

const COPIES_AT_ONCE = 32;
/** The files that git stores in another form than they have on disk, such as those of Git LFS. */
const CONVERTED = ['.', ':(exclude,attr:!filter !ident !working-tree-encoding)'];

const refusal = (cause: string) => new ReinsError('usage', `No worktree can be made: ${cause}`);
const suffix = () => randomBytes(3).toString('hex');

/** Chooses where a new worktree of the project goes. */
export function newPlace(project: string, env: Environment): WorktreePlace {
  if (!looksForRepository(env))
    throw refusal(
      'REINS_DISABLE_WORKTREES or OPENCODE_DISABLE_WORKTREES is set. Unset it, or work in the folder itself.',
    );
  const real = realpathSync.native(project);
  const workspace = openWorkspace(real, env);
  const top = workspace.repository?.top;
  if (!top)
    throw refusal(`${project} is not in a git repository. Run "git init" and commit, or work in the folder itself.`);
  mkdirSync(worktreesFolder(workspace), PRIVATE_FOLDER);
  const parent = worktreesFolder({ store: join(realpathSync.native(dirname(workspace.store)), 'reins') });
  const folder = join(parent, `${basename(top)}-${suffix()}`);
  if (existsSync(folder)) return newPlace(project, env);
  return { project, top, folder, root: join(folder, relative(top, real)) };
}

interface Order {
  env: Environment;
  session: string;
  /** The `worktree.copy` patterns. */
  copy: readonly string[];
  group?: string;
}

/** Checks out HEAD on a new branch, and lays the project's uncommitted files over it. Only reads the project's files. */
export async function makeWorktree(stored: StoredWorktree, { env, session, copy, group }: Order): Promise<void> {
  const { place } = stored;
  const { folder, top } = place;
  const project = await Git.at(top, env);
  const head = await startingCommit(project, place);
  const branch = `reins-${suffix()}`;
  const now = Date.now();
  stored.write({ place, isReady: false, branch, head, sessions: [session], madeAt: now, usedAt: now, group });

  async function checkOut(): Promise<{ git: Git; gitFolder: string }> {
    await project.bytes(['worktree', 'add', '--quiet', '--no-checkout', '--no-track', '-b', branch, folder, head]);
    const gitFolder = resolve(folder, readFileSync(join(folder, '.git'), 'utf8').replace('gitdir:', '').trim());
    const git = await Git.at(folder, env, gitFolder);
    await git.bytes(['read-tree', '-u', '--reset', head]);
    return { git, gitFolder };
  }
  const [checkingOut, listing] = [checkOut(), filesToCopy(project)];
  // After a failure the folder is removed, and git must not still be writing to it.
  await Promise.allSettled([checkingOut, listing]);
  const [{ git, gitFolder }, { names, converted }] = await Promise.all([checkingOut, listing]);

  const base = new MergeBase(stored.folder);
  const ignored = await ignoredToCopy(copy, place, project);
  // A copied file is in the merge base, so a change to it is work to apply. A copied folder holds packages or output.
  const isFile = (name: string) => quietly(() => lstatSync(join(top, name)).isFile());
  base.begin(await layOver([...new Set([...names, ...ignored.filter(isFile)])].sort(), place, base));
  if (converted.length > 0) {
    // The index has the sizes of the stored forms, by which git would take each of these files for changed.
    const entries = await git.bytes(['ls-files', '-z', '--stage', '--', ...CONVERTED]);
    await git.bytes(['update-index', '-z', '--index-info'], entries);
  }
  mkdirSync(place.root, { recursive: true });
  const folders = ignored.filter((each) => !isFile(each) && isReachedDirectly(join(folder, each)));
  for (const name of folders) {
    const options = { recursive: true, force: false, verbatimSymlinks: true, preserveTimestamps: true };
    await cp(join(top, name), join(folder, name), { ...options, mode: constants.COPYFILE_FICLONE });
  }
  if (folders.length > 0) await new IgnoredFiles(stored, git).accept();
  stored.change({ isReady: true, gitFolder });
}

async function startingCommit(git: Git, { top, folder, root, project }: WorktreePlace): Promise<string> {
  const head = await git.commitOf('HEAD');
  if (!head) {
    const { code, stderr } = await git.attempt(['rev-parse', '--git-dir']);
    throw refusal(code === 0 ? `the repository ${top} has no commit yet. Make a first one.` : stderr);
  }
  if (root !== folder && (await git.succeeds(['check-ignore', '--quiet', '--', `./${relative(folder, root)}`])))
    throw refusal(`the repository ${top} ignores ${project}, so a worktree would not have its files.`);
  return head;
}

async function filesToCopy(git: Git): Promise<{ names: string[]; converted: string[] }> {
  const [uncommitted, converted, index] = await Promise.all([
    git.uncommitted(),
    git.names(['ls-files', '-z', '--', ...CONVERTED]),
    git.names(['ls-files', '-z', '-v', '--stage']),
  ]);
  const nameIn = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
  const submodule = index.find((entry) => entry.startsWith('160000', 2));
  if (submodule)
    throw refusal(
      `the repository has a submodule, ${nameIn(submodule)}, and changes in it could not be applied. Work in the folder itself.`,
    );
  // `git status` does not look at files that are marked assume-unchanged or skip-worktree.
  const unwatched = index
    .filter((entry) => /^[a-zS]/.test(entry))
    .map(nameIn)
    .filter((name) => existsSync(join(git.folder, name)));
  // An untracked repository is listed as a folder, and is left out.
  const names = new Set([...uncommitted, ...converted, ...unwatched].filter((name) => !name.endsWith('/')));
  return { names: [...names].sort(), converted };
}

/** `names` are sorted, so a link is removed before any path that would lead through it. */
async function layOver(names: string[], { top, folder }: WorktreePlace, base: MergeBase): Promise<BaseFile[]> {
  for (const name of names) rmSync(join(folder, name), { force: true, recursive: true });
  async function bring(name: string): Promise<BaseFile> {
    const [from, to] = [join(top, name), join(folder, name)];
    const stats = isReachedDirectly(from) ? quietly(() => lstatSync(from)) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return { name };
    mkdirSync(dirname(to), { recursive: true });
    if (stats.isFile())
      return { name, content: await base.copy(from, to), mode: stats.mode & 0o777, stamp: stampOf(to) };
    const target = readlinkSync(from);
    symlinkSync(target, to);
    return { name, target };
  }
  const files: BaseFile[] = [];
  for (let at = 0; at < names.length; at += COPIES_AT_ONCE) {
    const copies = names.slice(at, at + COPIES_AT_ONCE).map(bring);
    await Promise.allSettled(copies);
    files.push(...(await Promise.all(copies)));
  }
  return files;
}

async function ignoredToCopy(
  patterns: readonly string[],
  { top, folder, root }: WorktreePlace,
  git: Git,
): Promise<string[]> {
  const names = patterns.map((pattern) => relative(folder, join(root, pattern)).replaceAll('\\', '/') || '.');
  const { named = [], globs = [] } = Object.groupBy(names, (name) => (existsSync(join(top, name)) ? 'named' : 'globs'));
  const list = async (some: string[], ...more: string[]) => {
    const ignored = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', ...more, '--'];
    return some.length > 0 ? git.names([...ignored, ...some.map((glob) => `:(glob)${glob}`)]) : [];
  };
  // Git would answer `data/*.json` with the whole of an ignored `data/`, so a glob that ends in an extension lists files.
  const { files = [], others = [] } = Object.groupBy(globs, (glob) => (/\*\.\w+$/.test(glob) ? 'files' : 'others'));
  const matched = [...(await list(files)), ...(await list(others, '--directory'))];
  const { stdout } =
    named.length > 0 ? await git.attempt(['check-ignore', '-z', '--stdin'], asInput(named)) : { stdout: '' };
  return [...stdout.toString().split('\0').filter(Boolean), ...matched].filter((name) =>
    isReachedDirectly(join(folder, name)),
  );
}
