import type { Attachment, Choices, NoteEntry } from './entries';
import type { Grant } from './permissions';
import type { Answer } from './requests';

export interface FileReference {
  kind: 'file';
  path: string;
  /** From 1, both included. */
  lines?: { from: number; to: number };
}

export type PromptAttachment = Attachment | FileReference;

export interface Prompt {
  text: string;
  attachments?: PromptAttachment[];
  command?: string;
  /** The files that `text` names with `@` are attached too. */
  mentions?: boolean;
}

export interface QueuedPrompt extends Prompt {
  id: string;
  /** The person is editing it, so it waits, and so do those behind it. */
  held?: boolean;
}

export type SessionCommand =
  /** Begins a turn. During one, it is queued for the next step. */
  | ({ type: 'prompt' } & Prompt)
  | { type: 'hold-queued'; id: string }
  /** Ends the hold. Without `text`, the message stays as it was. */
  | { type: 'edit-queued'; id: string; text?: string }
  /** Puts back the queue that the session had before a reload. It begins no turn. */
  | { type: 'restore-queue'; prompts: QueuedPrompt[] }
  | { type: 'withdraw-queued'; id: string }
  | { type: 'stop' }
  /** Takes up the work that failed or was stopped, or sends the queue. */
  | { type: 'retry' }
  | { type: 'compact' }
  | { type: 'answer'; requestId: string; answer: Answer }
  | { type: 'choose'; choices: Choices }
  | { type: 'grant' | 'revoke'; grant: Grant }
  | { type: 'stop-job'; id: string }
  /** A file has changed since the last turn ended, which makes that turn's evidence stale. */
  | { type: 'files-changed' }
  | { type: 'show-job'; id: string }
  | { type: 'rename'; title: string }
  /** The conversation alone; files are undone apart from it. */
  | { type: 'rewind'; to: string }
  /** Tells the model at its next step, without beginning a turn. */
  | { type: 'note'; text: string; audience: NoteEntry['audience'] };

export const typedText = ({ command, text }: Prompt) => (command ? `/${command} ${text}`.trimEnd() : text);
