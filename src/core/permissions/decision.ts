import type { Finding, Grant, GrantProposal, Rule, Verdict } from '../../protocol/permissions';
import type { Agent } from '../agents/agent';
import type { Config } from '../base/config';
import type { Disk } from '../base/disk';
import type { Environment, Workspace } from '../base/workspace';

export interface CommandPermission {
  kind: 'command';
  line: string;
  dialect: 'bash' | 'powershell';
  /** Where the line starts; on `host` where that is set. */
  folder: string;
  /** The variables known to reach the line. In a shell that keeps state, none is known for sure. */
  env: Environment;
  /** The machine that runs the line, where it is not this one. */
  host?: string;
  sandboxed: boolean;
  /** The text of each function that the shell already has. */
  functions?: ReadonlyMap<string, string>;
  /** The line before its aliases were expanded. Denies and asks apply to it as well. */
  unexpanded?: string;
  /** The line is sent to a running program. What it means depends on the question, so no grant is proposed. */
  isInput?: boolean;
}

/** What a call must be permitted before it runs. */
export type RequiredPermission =
  /** `path` as the model gave it. */
  | { kind: 'path'; name: 'read' | 'edit'; path: string }
  /** A folder that is only searched, so only `external_directory` applies. */
  | { kind: 'place'; path: string }
  | CommandPermission
  | { kind: 'switch'; target: Agent }
  /** A connection out of the sandbox. `host` has a port unless that is 80 or 443. */
  | { kind: 'connection'; host: string }
  /** `server` is set for an MCP tool. */
  | { kind: 'subject'; name: string; subject: string; server?: string }
  /** Needs the user unless a rule allows this exact subject. Used for `doom_loop` and `leave_sandbox`. */
  | { kind: 'person'; name: string; subject: string; reason: string };

export interface Decision {
  /** The strictest of the findings. */
  verdict: Verdict;
  findings: Finding[];
  /** Grants that together would turn this ask into an allow; empty where none can. */
  proposals(): GrantProposal[];
  /** The call cannot change a file, so undo need not track it. */
  onlyReads: boolean;
  /** The local paths that a command line is seen to write, move or remove. Absolute. */
  changedPaths: string[];
}

export interface PolicyInputs {
  workspace: Workspace;
  disk: Disk;
  /** Each folder of the workspace has its own rules. */
  configOf(root: string): Config;
  agent: Agent;
  /** The agents above a subagent, outermost first. */
  ancestors: readonly Agent[];
  /** The name of the agent that the person picked. */
  chosenAgent: string;
  sessionRules: readonly Rule[];
  /** The session's and the workspace's. */
  grants: readonly Grant[];
}

/** A policy is created for each call, so creating one must be cheap. */
export interface Policy {
  /** Throws a `ToolError` for a line that is refused outright, such as one too long or too deep. */
  decide(needs: readonly RequiredPermission[]): Promise<Decision>;
  /** False where the name's last rule is a `*` deny, which hides its tools from the model. */
  offers(name: string, server?: string): boolean;
  /** The verdict on a subject that is no path and no command line. */
  verdictOn(name: string, subject: string): Verdict;
  verdictOnSwitch(target: Agent): Finding;
  /** Whether search results may show the file: `read` allows it without asking. */
  mayRead(path: string): boolean;
  /** The agent, or one above it, is read-only. */
  readOnly: boolean;
  /** The agent's `agent.NAME.permission` block. */
  ownRules: readonly Rule[];
  /** For the sandbox: absolute rule patterns, in which `*` also matches `/`. `unwritable` includes `protected`. */
  deniedPaths(): Record<'unreadable' | 'unwritable' | 'protected', string[]>;
  /** The rules' verdict on a path, which the sandbox uses to find exceptions to `deniedPaths`. */
  verdictOnPath(name: 'read' | 'edit', path: string): Finding;
}

/** The grants of a workspace's folders, kept privately outside the repository. */
export interface GrantStore {
  list(): readonly Grant[];
  add(grants: readonly Grant[]): void;
  revoke(grant: Grant): void;
}
