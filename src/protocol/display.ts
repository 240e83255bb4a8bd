export type ChangeKind = 'added' | 'changed' | 'deleted';

export interface ChangedFile {
  path: string;
  kind: ChangeKind;
  addedLines: number;
  removedLines: number;
}

export interface FileDiff extends ChangedFile {
  movedTo?: string;
  /** The hunks of a unified diff, without file headers. */
  hunks: string;
}

export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed' | 'cancelled';
}

/** What a person is shown of a call before it runs. */
export type Preview =
  | { kind: 'diff'; files: (FileDiff & { before: string; after: string })[] }
  | {
      kind: 'command';
      command: string;
      folder: string;
      host?: string;
      offersSandbox?: boolean;
      /** Set where the text is input for a job, whose output ends in `question`. */
      inputFor?: { job: string; question: string };
    }
  /** A sandboxed command that is running, and the host that it wants to reach. */
  | { kind: 'connection'; command: string; host: string }
  | { kind: 'switch'; from: string; to: string; reason: string; addedPermissions: string[] }
  | { kind: 'text'; text: string };

/** How a result is shown to the user. Without one, they see what the model was told. */
export type Display =
  | { kind: 'diff'; files: FileDiff[] }
  | {
      kind: 'command';
      command: string;
      exitCode?: number;
      truncated: boolean;
      notice?: string;
      /** Where the terminal is after the command, if not on this machine. */
      host?: string;
      /** The terminal's folder after the command. Absent with the stateless shell. */
      terminalFolder?: string;
      /** The job as which the command was still running. */
      job?: string;
    }
  | { kind: 'file'; path: string; line?: number }
  | { kind: 'todos'; todos: Todo[] };
