export type Verdict = 'allow' | 'ask' | 'deny';

/** In the order in which rules apply. A grant is outside that order: it only turns an ask into an allow. */
export type Layer = 'default' | 'built-in-agent' | 'user' | 'project' | 'agent' | 'session' | 'grant';

export interface RuleSource {
  layer: Layer;
  file?: string;
  line?: number;
  /** Marks a rule of an agent's block that a project's file wrote, and so cannot lift the user's deny. */
  fromProject?: boolean;
  /** A deny or ask that can only make the verdict stricter, wherever it is written. */
  onlyTightens?: boolean;
  /** From Claude Code's files. Such an ask is not lifted by a grant, and such an allow never stands in for a person. */
  imported?: boolean;
}

interface RuleScopes {
  /** A gitignore pattern below `base`, which is the root where absent. `exact` leaves out a folder's contents. */
  path: { base?: string; glob: string; exact?: boolean; onlyReading?: boolean };
  host: { host: string };
  mcp: { server: string };
  /** Every permission but these. */
  others: { except: string[] };
}

/** What an imported rule applies to, where its name and pattern cannot say it. */
export type RuleScope<Kind extends keyof RuleScopes = keyof RuleScopes> = {
  [K in Kind]: { kind: K } & RuleScopes[K];
}[Kind];

export interface Rule {
  name: string;
  pattern: string;
  action: Verdict;
  scope?: RuleScope;
  source: RuleSource;
}

/** The verdict on one subject of a call: one path, one command of a shell line, one host. */
export interface Finding {
  name: string;
  subject: string;
  verdict: Verdict;
  rule?: Rule;
  /** An ask that neither auto-approval nor a catch-all allow covers. */
  needsPerson?: boolean;
  /** A command that does no more than an edit could, so that accepting edits covers it. */
  isEdit?: boolean;
  /** One sentence, where the rule alone does not explain the verdict. */
  reason?: string;
}

export interface Grant {
  name: string;
  pattern: string;
  /** The workspace folder whose rules asked, where that is not the session's own. */
  root?: string;
}

export type GrantScope = 'session' | 'workspace' | 'settings';

/** What "Always" would save for one finding. `choices` run from narrowest to widest and hold `pattern`. */
export interface GrantProposal extends Grant {
  choices: string[];
}

export type AutoAccept = 'off' | 'edits' | 'all';

/** The choices of the chat's approval picker. `free` turns the sandbox on and accepts edits. */
export const APPROVAL_MODES = ['off', 'edits', 'all', 'free'] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

/** In `allowed_hosts` and in a `network` rule or grant, this stands for the usual registries and their cache folders. */
export const PACKAGE_REGISTRIES = 'package-registries';

/** A project cannot open the sandbox, so a `network` rule in its settings would do nothing. */
export const fitsSettings = (grants: readonly Grant[]): boolean => grants.every(({ name }) => name !== 'network');
