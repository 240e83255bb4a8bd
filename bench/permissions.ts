// One decision, from a freshly made policy, as the number of rules grows. Times are medians in ms.
import { agentsOf } from '../src/core/agents/agents';
import { createConfigSource } from '../src/core/config/source';
import type { RequiredPermission } from '../src/core/permissions/decision';
import { ruleWarnings } from '../src/core/permissions/lint';
import { createPolicy } from '../src/core/permissions/policy';
import { nodeDisk } from '../src/node/disk';
import { openWorkspace } from '../src/node/workspace';
import { makeScratch } from '../test/support/scratch';
import { median, rounded, timed } from './support/measure';

const ROUNDS = 500;
const ACTIONS = ['allow', 'ask', 'deny'];

/** None of them matches, so every rule is tried. */
const rulesOf = (count: number, patterns: (index: number) => string[]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [patterns(index)[index % 4], ACTIONS[index % 3]]));

async function measure(count: number): Promise<Record<string, number>> {
  const commands = rulesOf(count, (n) => [`tool${n} *`, `git sub${n} *`, `npm run task${n}`, `* --flag${n} *`]);
  const paths = rulesOf(count, (n) => [`pkg${n}/*`, `src/file${n}.ts`, `*.ext${n}`, `*/dir${n}/*`]);
  const scratch = makeScratch({ 'src/main.ts': '', 'reins.json': { permission: { bash: commands, edit: paths } } });
  const workspace = openWorkspace(scratch.root, scratch.env);
  const config = createConfigSource({ workspace, disk: nodeDisk, projectConfig: true }).current();
  const [agent] = agentsOf(config);
  if (!agent) throw new Error('no agent');
  const inputs = { workspace, disk: nodeDisk, configOf: () => config, agent, chosenAgent: agent.name };
  const shell = { kind: 'command', dialect: 'bash', folder: scratch.root, env: scratch.env, sandboxed: false } as const;
  const needs: Record<string, RequiredPermission> = {
    edit: { kind: 'path', name: 'edit', path: 'src/main.ts' },
    'one command': { ...shell, line: 'npm test' },
    'a line of four': { ...shell, line: 'cd src && CI=1 timeout 60 npm test 2>&1 | tail -n 20' },
  };

  const figures: Record<string, number> = {};
  for (const [name, need] of Object.entries(needs)) {
    const times: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const started = performance.now();
      await createPolicy({ ...inputs, ancestors: [], sessionRules: [], grants: [] }).decide([need]);
      times.push(performance.now() - started);
    }
    figures[name] = rounded(median(times), 3);
  }
  figures['warnings at load'] = rounded(
    median([1, 2, 3].map(() => timed(() => ruleWarnings(config.rules, workspace)))),
  );
  scratch.remove();
  return figures;
}

const table: Record<string, Record<string, number>> = {};
for (const count of [0, 1000, 10_000]) table[`${count} rules each for bash and edit`] = await measure(count);
console.table(table);
