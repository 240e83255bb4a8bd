export interface SearchScope {
  /** An absolute folder or file. */
  place: string;
  signal: AbortSignal;
  /** Called where a file or folder could not be read. */
  onUnreadable?(): void;
}

export interface TextQuery extends SearchScope {
  pattern: string;
  /** A glob for file names that lets the search skip files. It is only a hint: others may still be found. */
  names?: string;
  /** One of ripgrep's file types, such as `py`. */
  type?: string;
  ignoreCase?: boolean;
}

export interface FoundLine {
  path: string;
  line: number;
  text: string;
  /** The line is only near a match. */
  isContext: boolean;
}

export interface FileCount {
  path: string;
  /** Matching lines. */
  count: number;
}

/** Looks through what .gitignore does not hide, hidden files included. Leaving the loop or an abort ends the search. */
export interface Search {
  files(scope: SearchScope): AsyncIterable<string>;
  /** `before` and `after` are the lines of context around each match. */
  lines(query: TextQuery & { before: number; after: number }): AsyncIterable<FoundLine>;
  counts(query: TextQuery): AsyncIterable<FileCount>;
}
