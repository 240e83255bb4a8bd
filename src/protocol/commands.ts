import type { Attachment, Choices, NoteEntry } from './entries';
import type { Grant } from './permissions';
import type { Answer } from './requests';

export interface FileReference {
  kind: 'file';
  /** A file or a folder. */
  path: string;
  /** From 1, both included. */
  lines?: { from: number; to: number };
}

/** The session reads references itself. They, and text with a `path`, obey the read rules. */
export type PromptAttachment = Attachment | FileReference;

export interface Prompt {
  text: string;
  attachments?: PromptAttachment[];
  /** A custom command or skill, for which `text` holds the arguments. */
  command?: string;
}

export type SessionCommand =
  /** Begins a turn. During one, it is queued for the next step. */
  | ({ type: 'prompt' } & Prompt)
  | { type: 'edit-queued'; id: string; text: string }
  | { type: 'withdraw-queued'; id: string }
  | { type: 'stop' }
  /** Goes on after a failure or Stop, with no new message. */
  | { type: 'retry' }
  | { type: 'compact' }
  | { type: 'answer'; requestId: string; answer: Answer }
  | { type: 'choose'; choices: Choices }
  | { type: 'grant' | 'revoke'; grant: Grant }
  | { type: 'stop-job'; id: string }
  | { type: 'rename'; title: string }
  /** The conversation alone; files are undone apart from it. */
  | { type: 'rewind'; to: string }
  /** Tells the model at its next step, without beginning a turn. */
  | { type: 'note'; text: string; audience: NoteEntry['audience'] };
