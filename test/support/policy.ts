import { agentsOf, findAgent } from '../../src/core/agents/agents';
import { createConfigSource } from '../../src/core/config/source';
import type { CommandPermission, Decision, RequiredPermission } from '../../src/core/permissions/decision';
import { createPolicy } from '../../src/core/permissions/policy';
import { nodeDisk } from '../../src/node/disk';
import { openWorkspace } from '../../src/node/workspace';
import type { Grant } from '../../src/protocol/permissions';
import { link, makeScratch, type Tree } from './scratch';

export type Outcome = 'allow' | 'ask' | 'person' | 'deny';

export interface PolicySetting {
  /** The project's `permission` key, and the rest of its reins.json. */
  permission?: unknown;
  config?: object;
  userConfig?: object;
  files?: Tree;
  /** The agents from the primary one down to the one that acts. */
  agents?: string[];
  chosenAgent?: string;
  grants?: Grant[];
  env?: Record<string, string>;
  otherRoots?: string[];
  shell?: Partial<CommandPermission>;
}

const FILES: Tree = {
  'notes.txt': 'red\n',
  'lib/inner.txt': 'blue\n',
  'lib/main.ts': '',
  'secrets/key.txt': 'key\n',
  'locked/a.md': '',
  '.env': 'TOKEN=1\n',
  '.env.example': '',
  '.vscode/settings.json': {},
  '../outside/far.txt': 'far\n',
  '../outside/deep/x': '',
  alias: link('secrets'),
  door: link('../outside/deep'),
};

export const outcomeOf = ({ verdict, findings }: Decision): Outcome =>
  verdict === 'ask' && findings.some(({ needsPerson }) => needsPerson) ? 'person' : verdict;

/** The real policy over a scratch project with real config files. */
export function policyFor(setting: PolicySetting = {}) {
  const scratch = makeScratch({ ...FILES, ...setting.files });
  scratch.write({ 'reins.json': { permission: setting.permission, ...setting.config } });
  scratch.writeUserConfig(setting.userConfig ?? {});
  const env = { ...scratch.env, ...setting.env };
  const workspace = openWorkspace(scratch.root, env, [scratch.root, ...(setting.otherRoots ?? []).map(scratch.path)]);
  const source = createConfigSource({ workspace, disk: nodeDisk, projectConfig: true });
  function agentNamed(name: string) {
    const agent = findAgent(agentsOf(source.current()), name);
    if (!agent) throw new Error(`no agent ${name}`);
    return agent;
  }
  const policy = ({ agents = ['code'], grants = [], chosenAgent }: PolicySetting = setting) =>
    createPolicy({
      workspace,
      disk: nodeDisk,
      configOf: (root) => source.current(root),
      agent: agentNamed(agents.at(-1) ?? 'code'),
      ancestors: agents.slice(0, -1).map(agentNamed),
      chosenAgent: chosenAgent ?? agents[0] ?? 'code',
      sessionRules: [],
      grants,
    });
  const command = (line: string): CommandPermission => {
    return { kind: 'command', line, dialect: 'bash', folder: scratch.root, env, sandboxed: false, ...setting.shell };
  };
  const judge = async (need: RequiredPermission) => outcomeOf(await policy().decide([need]));
  return {
    ...scratch,
    workspace,
    source,
    agentNamed,
    policy,
    command,
    judge,
    bash: (line: string) => judge(command(line)),
    read: (path: string) => judge({ kind: 'path', name: 'read', path }),
    edit: (path: string) => judge({ kind: 'path', name: 'edit', path }),
  };
}
