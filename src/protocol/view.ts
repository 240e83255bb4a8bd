import type { FileReference, PromptAttachment, SessionCommand } from './commands';
import type { Failure, SessionSummary } from './entries';
import type { SessionEvent, SessionState } from './events';
import type { ApprovalMode } from './permissions';
import type { PersonRequest } from './requests';
import type { TranscriptItem } from './transcript';

export const PAGE_SIZE = 40;
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;

/** The only editor commands that the chat can run. */
export const VIEW_COMMANDS = [
  'reins.selectModel',
  'reins.setUpModel',
  'reins.reviewChanges',
  'reins.undoLastTurn',
  'reins.redo',
  'reins.previewRequest',
  'reins.managePermissions',
  'reins.confirmConfig',
  'reins.mcpServers',
  'reins.enableSandbox',
  'reins.setUpChecks',
  'reins.chooseApprovals',
  'reins.openServer',
  'reins.openPlan',
  'reins.newSession',
  'reins.newWorktreeSession',
  'reins.applyWorktree',
  'reins.showWorktreeChanges',
  'reins.discardWorktree',
  'reins.showHistory',
  'reins.showLogs',
] as const;
export type ViewCommand = (typeof VIEW_COMMANDS)[number];

export interface CommandArguments {
  turn?: string;
  path?: string;
  requestId?: string;
  via?: 'editor' | 'key' | 'local' | 'cloud';
  mode?: ApprovalMode;
  port?: number;
}

export const LIVE_SOURCES = ['problems', 'changes', 'terminal'] as const;
export type LiveSource = (typeof LIVE_SOURCES)[number];

/** Something attached to the message being written. A live one is read when the message is sent. */
export type Chip = PromptAttachment | { kind: 'live'; source: LiveSource };

export const LIVE_LABELS = { problems: 'Problems', changes: 'Git changes', terminal: 'Last terminal command' } as const;

/** The source of a live chip, or of the attachment that one became. */
export function liveSourceOf(chip: Chip): LiveSource | undefined {
  if (chip.kind === 'live') return chip.source;
  return chip.kind === 'text' && !chip.path ? LIVE_SOURCES.find((each) => LIVE_LABELS[each] === chip.label) : undefined;
}

export function mentionsSource(text: string, source: LiveSource): boolean {
  return new RegExp(`(^|\\s)@${source}(?=[.,;:!?]*(\\s|$))`).test(text);
}

export interface Draft {
  text: string;
  chips: Chip[];
}

export function mentionOf(chip: Chip, root: string): string | undefined {
  if (chip.kind === 'live') return `@${chip.source}`;
  if (chip.kind !== 'file') return undefined;
  const path = relativePath(chip.path, root);
  return (/[\s`,;()<>]/.test(path) ? `@"${path}"` : `@${path}`) + rangeLabel(chip.lines);
}

export function rangeLabel(lines: FileReference['lines']): string {
  if (!lines) return '';
  return lines.from === lines.to ? `:${lines.from}` : `:${lines.from}-${lines.to}`;
}

function relativePath(path: string, root: string): string {
  return path.startsWith(root) && /^[\\/]./.test(path.slice(root.length)) ? path.slice(root.length + 1) : path;
}

/** As `relativePath`, and a path in another of the window's folders starts with that folder's name. */
export function workspacePath(path: string, root: string, otherRoots: readonly string[] = []): string {
  const own = relativePath(path, root);
  const other = own === path && otherRoots.find((folder) => folder === path || relativePath(path, folder) !== path);
  return other ? path.slice(other.search(/[^\\/]+$/)) : own;
}

export interface Mention {
  label: string;
  detail: string;
  icon: string;
  /** Without one, `text` goes into the message and attaches it. */
  chip?: Chip;
  text?: string;
}

export interface Described {
  name: string;
  description: string;
}

export interface Offers {
  agents: Described[];
  commands: Described[];
  recent: SessionSummary[];
  failure?: Failure;
}

/** By turn, for those that Keep or an undo has touched. `kept` means that every remaining change has been kept. */
export type Undone = Record<string, { canUndo: boolean; canRedo: boolean; kept: boolean }>;

export interface ChatSnapshot {
  state: SessionState;
  requests: PersonRequest[];
  items: TranscriptItem[];
  /** How many rows come before `items`. */
  offset: number;
}

/** From the extension to the webview, in order. */
export type HostMessage =
  | { type: 'snapshot'; snapshot: ChatSnapshot }
  | { type: 'events'; events: SessionEvent[] }
  | { type: 'earlier'; items: TranscriptItem[]; before: number }
  /** There is no session: no folder is open, or else for the reason given. */
  | { type: 'unavailable'; failure?: Failure }
  | { type: 'offers'; offers: Offers }
  | { type: 'undone'; undone: Undone }
  | { type: 'active-file'; file?: FileReference }
  | { type: 'mentions'; query: string; mentions: Mention[] }
  /** What the message box held when it was last open, and the prompts sent before, oldest first. */
  | { type: 'restore'; draft: Draft; prompts: string[] }
  | { type: 'add-to-draft'; draft: Draft }
  | { type: 'clear-draft' }
  | { type: 'notice'; text: string }
  | { type: 'focus' };

export type ViewSessionCommand = Extract<
  SessionCommand,
  {
    type:
      | 'hold-queued'
      | 'edit-queued'
      | 'withdraw-queued'
      | 'stop'
      | 'retry'
      | 'compact'
      | 'answer'
      | 'choose'
      | 'stop-job'
      | 'show-job';
  }
>;

/** From the webview to the extension, which checks each before use. */
export type ViewMessage =
  | { type: 'ready' }
  | { type: 'box-ready' }
  | { type: 'focused' }
  | { type: 'earlier'; before: number }
  | { type: 'draft'; text?: string; chips?: Chip[] }
  | { type: 'send'; draft: Draft }
  | { type: 'session'; command: ViewSessionCommand }
  | { type: 'run'; command: ViewCommand; args?: CommandArguments }
  | { type: 'mentions'; query: string }
  /** The list of slash commands has opened. */
  | { type: 'commands' }
  | { type: 'drop'; uris: string[] }
  | { type: 'rewind'; entryId: string; text?: string }
  | { type: 'fork'; entryId: string }
  | { type: 'open-session'; id: string }
  | { type: 'open-file'; path: string; line?: number }
  | { type: 'open-folder' }
  /** `give-back` returns words to the message box. */
  | { type: 'copy' | 'insert' | 'give-back'; text: string };
