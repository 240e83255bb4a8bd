/** Both count from 0; `character` in UTF-16 units. */
export interface Position {
  line: number;
  character: number;
}

export interface SourceLocation extends Position {
  /** Absolute. */
  path: string;
}

export interface Problem extends SourceLocation {
  severity: 'error' | 'warning';
  message: string;
}

export interface CodeSymbol extends SourceLocation {
  name: string;
  kind: string;
  /** How many symbols it lies in. */
  depth: number;
}

export interface RenamedFile {
  path: string;
  edits: { start: Position; end: Position; text: string }[];
}

export interface FileToWrite {
  path: string;
  /** The lines that are about to change, from 0. Absent for a new file. */
  lines?: { first: number; last: number };
}

/** The editor's language servers. They may take any time, so callers set their own deadline. */
export interface Language {
  /**
   * Called before files are written. Call the result afterwards for the errors that are new, in these files and
   * others. Both wait a bounded time, and never fail.
   */
  watchErrors(files: readonly FileToWrite[], signal: AbortSignal): Promise<() => Promise<Problem[]>>;
  /** Call the result for the errors that servers have since published, of their own accord, for files open now. */
  watchOpenFiles(): () => Problem[];
  /** Undefined where no language server has answered for the file. */
  problems(path: string): Promise<Problem[] | undefined>;
  definitions(place: SourceLocation): Promise<SourceLocation[]>;
  references(place: SourceLocation): Promise<SourceLocation[]>;
  hover(place: SourceLocation): Promise<string>;
  symbols(path: string): Promise<CodeSymbol[]>;
  /** Whether the user has format-on-save on for some language. Cheap, so that other edits pay nothing. */
  formatsOnSave?(path: string): boolean;
  /** The file's `text` as saving would format these lines, which count from 0. Changes nothing. */
  format?(path: string, text: string, lines: { first: number; last: number }[]): Promise<string | undefined>;
  /** Changes nothing. */
  rename(place: SourceLocation, newName: string): Promise<RenamedFile[]>;
}
