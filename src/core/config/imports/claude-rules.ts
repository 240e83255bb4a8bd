import type { RuleScope, Verdict } from '../../../protocol/permissions';
import { absolutePath, isInside } from '../../base/paths';
import type { Workspace } from '../../base/workspace';
import { wildcard } from '../../permissions/wildcard';
import type { WrittenRule } from '../setting';

/** Claude Code's tools, with the permission that Reins checks for each. */
const PERMISSIONS: Record<string, string> = {
  Bash: 'bash',
  Read: 'read',
  Edit: 'edit',
  Write: 'edit',
  MultiEdit: 'edit',
  NotebookEdit: 'edit',
  Glob: 'glob',
  Grep: 'grep',
  WebFetch: 'webfetch',
  WebSearch: 'websearch',
  Agent: 'task',
  Task: 'task',
  Skill: 'skill',
  TodoWrite: 'todowrite',
  AskUserQuestion: 'question',
  LSP: 'lsp',
};

const AGENTS = new Map([
  ['Explore', 'explore'],
  ['general-purpose', 'general'],
]);

const PARAMETER = /^(run_in_background|dangerouslyDisableSandbox|description|model|isolation|subagent_type):/;

export interface RuleOrigin {
  workspace: Workspace;
  /** The folder that a leading `/` stands for, where that is not the root. */
  folder?: string;
}

type Target = Omit<WrittenRule, 'action'>;

export const agentFromClaude = (name: string) => AGENTS.get(name) ?? name;

export function parseClaudeRule(text: string): { tool: string; specifier?: string } | undefined {
  const [, tool, given] = /^([\w*.-]+)\s*(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  const specifier = given?.trim().replace(/\\([()])/g, '$1');
  return tool === undefined ? undefined : { tool, specifier: specifier === '*' ? undefined : specifier || undefined };
}

/** The permission name, or pattern of names, that covers one of Claude Code's tools. */
export const permissionOfTool = (tool: string): string | undefined =>
  Object.hasOwn(PERMISSIONS, tool) ? PERMISSIONS[tool] : mcpTarget(tool)?.name;

/** Turns one rule such as `Bash(git push:*)` into Reins's rules, or says why it cannot count. */
export function translateRule(text: string, action: Verdict, origin: RuleOrigin): WrittenRule[] | string {
  const parsed = parseClaudeRule(text);
  if (!parsed) return 'it is not written as Tool or Tool(pattern)';
  const { tool, specifier } = parsed;
  const targets = action === 'allow' ? allowed(tool, specifier, origin) : restricted(tool, specifier, origin);
  if (typeof targets === 'string') return targets;
  return targets.map((target) => ({ ...target, action, derived: true, onlyTightens: action !== 'allow' || undefined }));
}

/** An allow that does nothing in Claude Code, or names what Reins allows anyway, yields no rule. */
function allowed(tool: string, specifier: string | undefined, origin: RuleOrigin): Target[] | string {
  if (specifier !== undefined && PARAMETER.test(specifier)) return [];
  switch (tool) {
    case 'Bash':
      return [{ name: 'bash', pattern: commandPattern(specifier).replaceAll('?', '[?]') }];
    case 'WebFetch':
      return fetchTargets(specifier);
    case 'WebSearch':
      return specifier ? [] : [{ name: 'websearch', pattern: '*' }];
    case 'Write':
      return specifier ? [] : allowed('Edit', undefined, origin);
    case 'Edit': {
      const path = pathTarget(specifier ?? '//**', true, origin);
      const outside = specifier && leavesRoot(path, origin) ? [{ name: 'external_directory', ...path }] : [];
      return [{ name: 'edit', ...path }, ...outside];
    }
    case 'Read': {
      if (!specifier) return [];
      const path = pathTarget(specifier, true, origin);
      const outside = { name: 'external_directory', ...path, scope: { ...path.scope, onlyReading: true } };
      // Only a rule that spells out the file lifts the asks on `.env` and credentials.
      const exact = /[*?[]|\/$/.test(specifier)
        ? []
        : [{ name: 'read', ...path, scope: { ...path.scope, exact: true } }];
      return [...exact, ...(leavesRoot(path, origin) ? [outside] : [])];
    }
    default: {
      const target = specifier ? undefined : mcpTarget(tool);
      return target && !target.scope.server.includes('*') ? [target] : [];
    }
  }
}

function restricted(tool: string, specifier: string | undefined, origin: RuleOrigin): Target[] | string {
  if (specifier?.startsWith('dangerouslyDisableSandbox:')) return [{ name: 'leave_sandbox', pattern: '*' }];
  if (specifier !== undefined && PARAMETER.test(specifier)) return 'Reins has no rules on parameters';
  const mcp = mcpTarget(tool);
  if (mcp) return [mcp];
  if (tool.includes('*')) {
    const matches = wildcard(tool);
    const own = Object.keys(PERMISSIONS)
      .filter(matches)
      .map((name) => restricted(name, specifier, origin));
    const servers = matches('mcp__\0__\0') ? (mcpTarget('mcp__*') ?? []) : [];
    const targets = own.flatMap((some) => (typeof some === 'string' ? [] : some)).concat(servers);
    return targets.length > 0 ? targets : 'it matches no tool by name; write MCP tools as mcp__SERVER__TOOL';
  }
  if (tool === 'PowerShell') return specifier ? restricted('Bash', specifier, origin) : [];
  if (tool === 'NotebookEdit' && !specifier) return restricted('Edit', '//**/*.ipynb', origin);
  const name = permissionOfTool(tool);
  if (name === undefined) {
    const meant = Object.keys(PERMISSIONS).find((known) => known.toLowerCase() === tool.toLowerCase());
    return meant ? `the tool is spelled ${meant}` : `Reins has no tool like ${tool}`;
  }
  if (name === 'bash') return [{ name, pattern: commandPattern(specifier) }];
  if (name === 'webfetch') return fetchTargets(specifier);
  if (!specifier) return (name === 'read' ? ['read', 'edit'] : [name]).map((each) => ({ name: each, pattern: '*' }));
  if (name === 'task') return [{ name, pattern: agentFromClaude(specifier) }];
  if (!['read', 'edit', 'glob', 'grep'].includes(name)) return [{ name, pattern: commandPattern(specifier) }];
  const path = pathTarget(specifier, false, origin);
  const names = name === 'read' ? ['read', 'edit'] : [name === 'edit' ? 'edit' : 'read'];
  return names.map((each) => ({ name: each, ...path }));
}

const commandPattern = (specifier = '*') =>
  specifier.endsWith(':*') ? `${specifier.slice(0, -2).trimEnd()} *` : specifier;

function fetchTargets(specifier: string | undefined): Target[] | string {
  if (specifier === undefined) return [{ name: 'webfetch', pattern: '*' }];
  const [, given] = /^domain:\s*([^\s/]+?)\.?$/i.exec(specifier) ?? [];
  if (given === undefined) return 'WebFetch takes a host, as in WebFetch(domain:example.com)';
  if (given === '*') return fetchTargets(undefined);
  // The URL parser gives an international name the spelling in which hosts are compared.
  const host = URL.canParse(`http://${given}`) ? new URL(`http://${given}`).hostname : given.toLowerCase();
  return [{ name: 'webfetch', pattern: `domain:${host}`, scope: { kind: 'host', host } }];
}

function mcpTarget(tool: string): (Target & { scope: RuleScope<'mcp'> }) | undefined {
  const [, server, name = '*'] = /^mcp_[_*](.*?)(?:__(.+))?$/.exec(tool.replace(/[^\w*-]/g, '_')) ?? [];
  if (server === undefined) return undefined;
  return { name: `${server || '*'}_${name}`, pattern: '*', scope: { kind: 'mcp', server: server || '*' } };
}

type PathTarget = { pattern: string; scope: RuleScope<'path'> };

function pathTarget(specifier: string, allows: boolean, { workspace, folder }: RuleOrigin): PathTarget {
  const [, start = '', rest = ''] = /^(\/\/|~\/|~$|\/|(?:\.\.\/)+|\.\/|)(.*)$/s.exec(specifier) ?? [];
  let glob = rest || '**';
  let base: string | undefined;
  if (start === '//') {
    const drive = workspace.platform === 'win32' ? /^[a-z]\//i.exec(glob)?.[0] : undefined;
    base = absolutePath(`/${drive ?? ''}`, workspace);
    glob = glob.slice(drive?.length);
  } else if (start === '/') base = folder;
  else if (start !== '' && start !== './') base = absolutePath(start, workspace);
  else if (!(allows && start) && !glob.replace(allows ? /\/$/ : /\/(\*\*)?$/, '').includes('/') && glob !== '**')
    glob = `**/${glob}`;
  const pattern = base === undefined ? glob.replace(/^\*\*$/, './**') : `${base.replace(/[\\/]$/, '')}/${glob}`;
  return { pattern, scope: { kind: 'path', base, glob } };
}

function leavesRoot({ scope: { base } }: PathTarget, { workspace }: RuleOrigin): boolean {
  return base !== undefined && !isInside(base, workspace.root, workspace.platform);
}
