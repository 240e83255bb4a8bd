import { primaryAgent } from '../core/agents/agents';
import type { Config } from '../core/base/config';
import { ReinsError } from '../core/base/errors';
import type { Workspace } from '../core/base/workspace';
import { commandsOf } from '../core/context/commands/commands';
import { noModelError } from '../core/loop/step';
import type { TurnReport } from '../core/session/run-turn';
import { AgentSession } from '../core/session/session';
import type { Unattended } from '../core/thread/turn';
import type { Prompt, SessionCommand } from '../protocol/commands';
import type { Entry } from '../protocol/entries';
import type { SessionEvent, SessionState } from '../protocol/events';
import type { PersonRequest } from '../protocol/requests';
import type { Described, Draft } from '../protocol/view';
import { type CommitMessageRequest, writeCommitMessage } from './commit-message';
import { type DoctorOptions, doctorReport } from './doctor';
import { McpApi } from './mcp';
import { draftOf, isCommandName, parseMessage, slashCommands } from './messages';
import { PermissionsApi } from './permissions';
import type { UndoApi } from './undo/undo-api';
import { SessionWorktree } from './worktrees/session-worktree';
import type { WorktreeApi } from './worktrees/worktree-api';

export type Folders = Pick<Workspace, 'root' | 'roots' | 'home' | 'configHome' | 'platform'>;

/** One conversation: commands in, events out. A method that reads config throws where that cannot be understood. */
export interface Session {
  readonly id: string;
  readonly state: SessionState;
  /** Without what a rewind took back. */
  readonly entries: readonly Entry[];
  /** The approvals and questions that wait for an answer. */
  readonly requests: PersonRequest[];
  readonly folders: Folders;
  readonly permissions: PermissionsApi;
  readonly mcp: McpApi;

  /** Resolves once the command is taken, not when the turn ends. Rejects with a `ReinsError` where it is not. */
  send(command: SessionCommand): Promise<void>;
  /** One turn that never waits for a person. */
  runUnattended(prompt: Prompt, unattended: Unattended): Promise<TurnReport>;
  /** Resolves when no turn runs, with the report of the last one that it waited for. */
  idle(): Promise<TurnReport | undefined>;
  subscribe(listener: (event: SessionEvent) => void): () => void;
  /** Keep, undo, rewind and redo, for this session and `others` together. */
  undo(others?: readonly Session[]): Promise<UndoApi>;
  /** Apply, update and discard. Rejects for a session that has no worktree. */
  worktree(): Promise<WorktreeApi>;
  /** Takes in changes to config and grants that were made elsewhere. */
  refresh(): Promise<void>;
  /** Marks the latest evidence as stale if one of these paths, or without them any file, has changed since. */
  noticeChanges(paths?: readonly string[]): Promise<void>;
  /**
   * Stops the turn and ends every process that the session started. No turn can begin afterwards.
   * A worktree with nothing new is removed.
   */
  close(): Promise<void>;

  /** The agents that a person can pick. */
  agents(): Described[];
  slashCommands(): Described[];
  /** The models that config names, as PROVIDER/MODEL. */
  configuredModels(): string[];
  settings(): Pick<Config, 'model' | 'fallbackModels' | 'attendedClients' | 'limits' | 'warnings' | 'checks'>;
  /** Throws where a run could not begin with these, before anything is logged. */
  checkChoices(choices: { agent?: string; model?: string; command?: string }): Promise<void>;
  /** What sending this text from a message box means. */
  parseMessage(text: string): SessionCommand;
  /** An earlier message as a draft, to be sent again as it was or in the `edited` words. */
  draftOf(entryId: string, edited?: string): Draft;
  /** Tries the sandbox even where it is off. Resolves with the cause where it cannot start. */
  trySandbox(): Promise<string | undefined>;
  /** What this installation would really use, as text. */
  doctor(options: DoctorOptions): Promise<string>;
  /** One request outside the conversation. Undefined where it was cancelled. */
  writeCommitMessage(request: CommitMessageRequest): Promise<string | undefined>;
}

/** Adds to the agent's session what only hosts need. */
export class EngineSession extends AgentSession implements Session {
  readonly folders = this.services.workspace;
  readonly permissions = new PermissionsApi(this);
  readonly mcp = new McpApi(this.services);
  private readonly ownWorktree = this.services.worktree instanceof SessionWorktree ? this.services.worktree : undefined;

  settings = () => this.services.config.current();
  slashCommands = () => slashCommands(this.settings(), this.services.mcp);
  parseMessage = (text: string) => parseMessage(text, this.settings, this.services.mcp);
  draftOf = (entryId: string, edited?: string) => draftOf(this.entries, entryId, edited, this.services.workspace);
  trySandbox = () => this.services.shells.trySandbox();
  doctor = (options: DoctorOptions) => doctorReport(this, options);
  writeCommitMessage = (request: CommitMessageRequest) => writeCommitMessage(this, request);

  configuredModels(): string[] {
    const { model, providers, fallbackModels } = this.settings();
    const listed = Object.entries(providers).flatMap(([id, { models }]) =>
      Object.keys(models).map((name) => `${id}/${name}`),
    );
    return [...new Set([...(model ? [model] : []), ...listed, ...fallbackModels])];
  }

  async undo(others: readonly Session[] = []): Promise<UndoApi> {
    const { UndoApi } = await import('./undo/undo-api');
    return new UndoApi(await this.undoCommands(others.filter((other) => other instanceof EngineSession)));
  }

  override send(command: SessionCommand): Promise<void> {
    return super.send(command.type === 'prompt' ? (this.ownWorktree?.withOwnFiles(command) ?? command) : command);
  }

  override runUnattended(prompt: Prompt, unattended: Unattended): Promise<TurnReport> {
    return super.runUnattended(this.ownWorktree?.withOwnFiles(prompt) ?? prompt, unattended);
  }

  override async close(): Promise<void> {
    await super.close();
    if (!this.ownWorktree) return;
    await this.ownWorktree.close();
    this.parts.show({});
  }

  async openWorktree(): Promise<void> {
    await this.ownWorktree?.open(this.settings());
    await this.refresh();
  }

  async worktree(): Promise<WorktreeApi> {
    const own = this.ownWorktree;
    if (!own)
      throw new ReinsError('usage', `The session ${this.id} has no worktree. It works in ${this.state.root} itself.`);
    const { WorktreeApi } = await import('./worktrees/worktree-api');
    return new WorktreeApi(await own.load(), {
      session: this.forUndo(),
      config: this.services.config,
      title: () => this.state.title,
      stopJobs: () => Promise.all(this.state.jobs.map(({ id }) => this.send({ type: 'stop-job', id }))),
      changed: () => {
        own.readState();
        this.parts.show({});
      },
    });
  }

  async noticeChanges(paths?: readonly string[]): Promise<void> {
    const { checks } = this.state;
    if (!checks || checks.stale) return;
    const { changedSince } = await import('../node/changed-since');
    const hasChanged = await changedSince(checks.time, this.services.workspace, paths);
    if (hasChanged && this.state.checks?.time === checks.time) await this.send({ type: 'files-changed' });
  }

  async checkChoices({ agent: name, model, command }: Parameters<Session['checkChoices']>[0]): Promise<void> {
    const { models } = this.services;
    const config = this.settings();
    const agent = primaryAgent(config, name ?? this.state.agent);
    if (model !== undefined) await models.resolve(model, config);
    if (command === undefined) {
      if (!(model ?? agent.model ?? this.state.model)) throw noModelError(models.hostKind);
      return;
    }
    const names = commandsOf(config).map((each) => each.name);
    if (!isCommandName(command, config, this.services.mcp))
      throw new ReinsError('usage', `There is no command "${command}". Choose one of: ${names.join(', ')}.`);
  }
}
