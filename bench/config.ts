// What config costs on every step, where nothing has changed, and once at the start.
import { createConfigSource } from '../src/core/config/source';
import { nodeDisk } from '../src/node/disk';
import { openPendingChangeStore } from '../src/node/store/pending-change-store';
import { openWorkspace } from '../src/node/workspace';
import { makeScratch, type Tree } from '../test/support/scratch';

const CHECKS = 2000;

const many = (count: number, entry: (index: number) => [string, unknown]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const rules = (count: number) => ({
  permission: { bash: many(count, (index) => [`tool${index} *`, index % 2 ? 'allow' : 'deny']) },
});

const PROJECTS: Record<string, Tree> = {
  'a user file and a project file': { 'reins.json': rules(10) },
  'and 10 agents and 20 skills': {
    'reins.json': rules(10),
    ...many(10, (index) => [`.opencode/agents/a${index}.md`, '---\npermission:\n  edit: deny\n---\nPrompt']),
    ...many(20, (index) => [`.claude/skills/s${index}/SKILL.md`, '---\ndescription: A skill\n---\nBody']),
  },
  '1,000 rules': { 'reins.json': rules(1000) },
  '10,000 rules': { 'reins.json': rules(10_000) },
};

function timed(work: () => unknown): number {
  const started = performance.now();
  work();
  return Number((performance.now() - started).toFixed(3));
}

const rows = Object.entries(PROJECTS).map(([name, files]) => {
  const scratch = makeScratch(files);
  scratch.writeUserConfig({ model: 'a/b', provider: { a: { options: { baseURL: 'http://127.0.0.1' } } } });
  const workspace = openWorkspace(scratch.root, scratch.env);
  const source = createConfigSource({
    workspace,
    disk: nodeDisk,
    projectConfig: true,
    pendingStore: openPendingChangeStore(workspace),
  });
  const first = timed(() => source.current());
  const checks = Array.from({ length: CHECKS }, () => timed(() => source.current())).sort((a, b) => a - b);
  scratch.remove();
  return [name, { 'first reading, ms': first, 'unchanged, median ms': checks[CHECKS >> 1] }];
});
console.table(Object.fromEntries(rows));
