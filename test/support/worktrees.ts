import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createEngine, type Session } from '../../src/engine';
import { drive, type Setting, stage } from './scenario';
import { type Tree, writeTree } from './scratch';

export const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';
export const COMMIT_ALL = 'git init -q -b main && git add -A && git commit -qm First';

/** A committed project, of which `start` makes worktrees. `prepare` is a shell line that replaces the first commit. */
export async function repository({ prepare = COMMIT_ALL, ...setting }: Setting & { prepare?: string } = {}) {
  const staged = await stage({ ...setting, files: { 'a.txt': LINES, ...setting.files } });
  staged.shell(prepare);
  const roots = [staged.root, ...(setting.otherRoots ?? []).map(staged.path)];
  const engine = createEngine({
    env: staged.env,
    roots: () => roots,
    trustsProject: () => true,
    reportError() {},
  });

  async function driven(session: Session) {
    onTestFinished(() => session.close());
    const { root } = session.state;
    return {
      ...drive(session, staged.model),
      root,
      api: await session.worktree(),
      text: (name: string) => readFileSync(join(root, name), 'utf8'),
      exists: (name = '.') => existsSync(join(root, name)),
      write: (tree: Tree) => writeTree(root, tree),
      shell: (line: string) => staged.shell(`cd '${root}' && ${line}`),
      async undo() {
        const undo = await session.undo();
        const plan = await undo.preview({ kind: 'turn' });
        return plan && undo.apply(plan);
      },
    };
  }
  return {
    ...staged,
    engine,
    roots,
    start: async (folder = '.') => driven(await engine.createInWorktree({ root: staged.path(folder) })),
    reopen: (id: string) => driven(engine.open(id, { root: staged.root })),
    branches: () => staged.shell("git branch --format='%(refname:short)'").trim().split('\n'),
  };
}
