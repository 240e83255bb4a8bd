import type { ChecksState } from './checks';
import type { QueuedPrompt } from './commands';
import type { Todo } from './display';
import type { Effort, Entry, ShellKind, Usage } from './entries';
import type { AutoAccept, Finding } from './permissions';
import type { PersonRequest } from './requests';
import type { WorktreeState } from './worktrees';

export type SandboxStatus =
  | { state: 'off' }
  /** `ports` are where this machine reaches the servers of sandboxed jobs. */
  | { state: 'on'; ports?: number[] }
  | { state: 'unavailable'; reason: string };

export interface ShellStatus {
  kind: ShellKind;
  /** Where commands run while the terminal is connected through ssh. */
  host?: string;
  sandbox: SandboxStatus;
}

export interface JobStatus {
  id: string;
  command: string;
  hasTerminal?: boolean;
  /** Where its output says that it serves, on this machine. */
  url?: string;
}

export interface McpStatus {
  name: string;
  state: 'connecting' | 'ready' | 'needs-sign-in' | 'failed' | 'disabled';
  tools: number;
  /** Absent where it has none. */
  prompts?: number;
  reason?: string;
}

export type Activity =
  | { kind: 'idle' }
  /** `waitsFor` names a model, or whatever else has to answer before the turn can go on. */
  | { kind: 'working'; since: number; waitsFor?: string }
  | { kind: 'compacting'; since: number }
  | { kind: 'retrying'; attempt: number; attempts: number; at: number; reason: string };

export interface SessionState {
  id: string;
  root: string;
  /** The window's other folders, where it has any. */
  otherRoots?: string[];
  /** Set where the root is in a git worktree of the session's own. */
  worktree?: WorktreeState;
  title: string;
  activity: Activity;
  agent: string;
  /** PROVIDER/MODEL; absent while none is set. */
  model?: string;
  effort: Effort;
  autoAccept: AutoAccept;
  unattended: boolean;
  shell: ShellStatus;
  queue: QueuedPrompt[];
  jobs: JobStatus[];
  mcp: McpStatus[];
  todos: Todo[];
  /** The command that `/check` set. */
  goal?: string;
  /** Absent until a turn has changed files or run a check. */
  checks?: ChecksState;
  usage: Usage;
  context: { used: number; limit?: number; instructions?: InstructionCost[] };
}

export type SessionEvent =
  | { type: 'entry'; entry: Entry }
  | { type: 'state'; changed: Partial<SessionState> }
  | { type: 'step-start'; thread?: string }
  /** Part of the reply in flight, which its `reply` entry then replaces. */
  | { type: 'delta'; thread?: string; part: 'text' | 'reasoning'; text: string }
  /** The reply in flight broke off and does not count. */
  | { type: 'reply-dropped'; thread?: string }
  | { type: 'call-start'; callId: string; title: string }
  /** The latest end of a running call's output; it replaces the one before. */
  | { type: 'call-output'; callId: string; tail: string }
  | { type: 'judged'; callId?: string; findings: Finding[] }
  /** Changes may have been kept, undone or redone. */
  | { type: 'ledger-changed' }
  | { type: 'request'; request: PersonRequest }
  | { type: 'request-settled'; requestId: string };

/** The estimated tokens that one file of instructions adds to each request. */
export interface InstructionCost {
  file: string;
  tokens: number;
}
