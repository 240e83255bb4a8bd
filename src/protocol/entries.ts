import type { CheckRun, Evidence, NewProblem } from './checks';
import type { ChangedFile, Display } from './display';
import type { AutoAccept, Finding, Grant } from './permissions';

export const LOG_VERSION = 2;

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export interface LogHeader {
  type: 'session';
  version: number;
  id: string;
  root: string;
  /** Where `root` is in a worktree: the folder that it was made from. */
  project?: string;
  time: number;
}

export interface Image {
  mediaType: string;
  base64: string;
}

export type Attachment =
  | { kind: 'text'; label: string; text: string; path?: string }
  | ({ kind: 'image'; label: string; path?: string } & Image);

/** Reasoning and signatures are sent back only to the provider and model that made them. */
export interface ModelOrigin {
  provider: string;
  package: string;
  model: string;
  /** Identifies the system prompt and tools, to which some providers tie their signatures. */
  prefix?: string;
}

/** Signatures and other data of the provider's, by its name, stored verbatim. */
export type ProviderData = Record<string, JsonObject>;

export interface ToolCall {
  type: 'call';
  /** Unique in the session, subagents included. */
  id: string;
  name: string;
  input: JsonObject;
  /** Why the call cannot run: its arguments were cut off or are no JSON object. */
  fault?: string;
  /** Where the model called this tool through another: the call as it was written, and as it is sent back. */
  via?: { name: string; input: JsonObject };
  providerData?: ProviderData;
}

export type ReplyPart = { type: 'text' | 'reasoning'; text: string; providerData?: ProviderData } | ToolCall;

export type FinishReason = 'stop' | 'tool-calls' | 'length' | 'refusal' | 'interrupted';

/** The counts do not overlap: `input` leaves out cached tokens, and `output` leaves out reasoning. */
export interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export interface Usage {
  tokens: Tokens;
  /** In dollars; absent where the price is unknown. */
  cost?: number;
}

export type FailureKind = 'usage' | 'config' | 'no-model' | 'key' | 'provider' | 'refusal' | 'limit' | 'store' | 'bug';

export interface Failure {
  kind: FailureKind;
  message: string;
  file?: string;
  line?: number;
  /** Confirming the pending config would fix it. */
  awaitsReview?: boolean;
}

export type ShellKind = 'stateless' | 'terminal';
export type Effort = 'default' | 'none' | 'low' | 'medium' | 'high' | 'xhigh';

/** What a person picks for one session. */
export interface Choices {
  agent?: string;
  model?: string;
  /** The configured model that first answered, kept so that later changes to config leave this session alone. */
  defaultModel?: string;
  effort?: Effort;
  shell?: ShellKind;
  autoAccept?: AutoAccept;
  /** A command that must pass at the end of every turn. Empty once it has been removed. */
  goal?: string;
}

interface Stamp {
  id: string;
  time: number;
  /** In a subagent's entries, the id of the `task` call that started it. */
  thread?: string;
}

export interface UserEntry extends Stamp {
  type: 'user';
  text: string;
  /** Empty where config could not be read at the time; the default agent then answers. */
  agent: string;
  attachments?: Attachment[];
  /** The date and git status, which the model reads after the message. */
  environment?: string;
  /** What the person typed, where `text` is a command's expansion of it. */
  typed?: string;
  /** A model for this message's turn alone, as a command may name. */
  model?: string;
  /** Marks the synthetic message that carries a switch of agent. */
  switchedFrom?: string;
}

export interface ReplyEntry extends Stamp {
  type: 'reply';
  agent: string;
  origin: ModelOrigin;
  parts: ReplyPart[];
  finish: FinishReason;
  usage: Usage;
}

export type ResultStatus = 'done' | 'failed' | 'denied' | 'rejected' | 'interrupted';

export interface ResultEntry extends Stamp {
  type: 'result';
  callId: string;
  status: ResultStatus;
  title: string;
  /** What the model is told; never empty. */
  output: string;
  images?: Image[];
  display?: Display;
  findings?: Finding[];
  /** Instruction files of subfolders that were added to `output`. */
  instructionFiles?: string[];
  /** The versions of files that the model has now seen, by real path. See `SeenFiles`. */
  seen?: Record<string, string>;
  /** The errors that the editor found after an edit and not before. */
  newProblems?: NewProblem[];
  /** What the call's own request to the provider cost. */
  usage?: Usage;
  started: number;
}

/** Something that happened beside the conversation. The model reads it as a user message. */
export interface NoteEntry extends Stamp {
  type: 'note';
  text: string;
  audience: 'model' | 'person' | 'both';
  /** What a reply cost that is not in the log, because it broke off or could not be used. */
  usage?: Usage;
  /** The failed checks that `text` sends back to the model. */
  checks?: CheckRun[];
  /** Where `text` tells of a change to the workspace or the instructions: all of them as they now are. */
  sections?: string[];
}

/** What the system prompt says of the workspace and the instructions from here on. */
export interface ContextEntry extends Stamp {
  type: 'context';
  sections: string[];
  /** Stands for the agent, the model, the tools and the last compaction. While it holds, so do the sections. */
  cacheKey: string;
  /** The MCP servers that were still starting. Their tools come in a note while `cacheKey` holds. */
  lateServers?: string[];
}

/** From here on the model gets `summary`, then the thread's entries from `keptFrom`. The log keeps the rest. */
export interface CompactionEntry extends Stamp {
  type: 'compaction';
  summary: string;
  keptFrom?: string;
  tokensAfter?: number;
  usage: Usage;
}

/** From here on these entries are sent without their images, and results in part. The log keeps them whole. */
export interface PruningEntry extends Stamp {
  type: 'pruning';
  ids: string[];
}

export interface TurnChanges {
  files: ChangedFile[];
  uncovered: { path: string; reason: string }[];
}

export interface TurnEndEntry extends Stamp {
  type: 'turn-end';
  /** The id of the user entry that began the turn. */
  turn: string;
  outcome: 'done' | 'stopped' | 'failed';
  failure?: Failure;
  changes?: TurnChanges;
  evidence?: Evidence;
  /** The turn was a compaction that the person asked for. */
  compacts?: boolean;
}

export interface ChoicesEntry extends Stamp {
  type: 'choices';
  choices: Choices;
}

export interface GrantsEntry extends Stamp {
  type: 'grants';
  grants: Grant[];
}

export interface TitleEntry extends Stamp {
  type: 'title';
  title: string;
}

/** Takes the conversation back to just before the entry `to`. Choices, grants and the title stay. */
export interface RewindEntry extends Stamp {
  type: 'rewind';
  to: string;
}

export type Entry =
  | UserEntry
  | ReplyEntry
  | ResultEntry
  | NoteEntry
  | ContextEntry
  | CompactionEntry
  | PruningEntry
  | TurnEndEntry
  | ChoicesEntry
  | GrantsEntry
  | TitleEntry
  | RewindEntry;

export type Unstamped<E extends Entry = Entry> = E extends Entry ? Omit<E, keyof Stamp> : never;

export interface SessionSummary {
  id: string;
  /** For a session in a worktree, its project. */
  root: string;
  title: string;
  updated: number;
  /** How the last turn ended, unless it was done. An unfinished one still runs, or its process died. */
  ending?: 'stopped' | 'failed' | 'unfinished';
  /** Why the session cannot be opened. It is listed all the same, and never deleted for it. */
  unreadable?: string;
}

export const replyText = (parts: readonly ReplyPart[]) =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
