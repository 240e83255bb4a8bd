import type { Rule, Verdict } from '../../protocol/permissions';

export const defaultRule = (name: string, pattern: string, action: Verdict): Rule => ({
  name,
  pattern,
  action,
  source: { layer: 'default' },
});

const CREDENTIALS = [
  '~/.ssh/*',
  '~/.aws/*',
  '~/.azure/*',
  '~/.gnupg/*',
  '~/.kube/*',
  '~/.password-store/*',
  '~/.config/gcloud/*',
  '~/.config/gh/hosts.yml',
  '~/.config/git/credentials',
  '~/.docker/config.json',
  '~/.cargo/credentials*',
  '~/.local/share/keyrings/*',
  '~/.local/share/opencode/auth.json',
  '~/.local/share/kilo/auth.json',
  '~/Library/Keychains/*',
  '~/.git-credentials',
  '~/.netrc',
  '~/.npmrc',
  '~/.pgpass',
  '~/.pypirc',
  '/proc/*/environ',
];

const ALLOWED = ['read', 'glob', 'grep', 'question', 'task', 'todowrite', 'skill', 'lsp'];
const ASKING = [
  'edit',
  'bash',
  'webfetch',
  'websearch',
  'external_directory',
  'remote',
  'doom_loop',
  'leave_sandbox',
  'debugger',
];

/** Any other name is an MCP tool's. */
export const OWN_NAMES: ReadonlySet<string> = new Set([...ALLOWED, ...ASKING, 'switch_agent', 'network']);

export const FALLBACK_RULE = defaultRule('*', '*', 'ask');

export const DEFAULT_RULES: readonly Rule[] = [
  FALLBACK_RULE,
  ...ASKING.map((name) => defaultRule(name, '*', 'ask')),
  ...ALLOWED.map((name) => defaultRule(name, '*', 'allow')),
  defaultRule('switch_agent', '*', 'deny'),
  defaultRule('debugger', 'inspect', 'allow'),
  defaultRule('debugger', 'stop', 'allow'),
  defaultRule('read', '*/.env', 'ask'),
  defaultRule('read', '*/.env.*', 'ask'),
  defaultRule('read', '*/.env.example', 'allow'),
  ...CREDENTIALS.map((pattern) => defaultRule('read', pattern, 'ask')),
];
