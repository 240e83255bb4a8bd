export interface SearchScope {
  /** An absolute folder or file. */
  place: string;
  signal: AbortSignal;
}

export interface TextQuery extends SearchScope {
  pattern: string;
  /** A glob for file names that spares the search some files. Others may still be found. */
  names?: string;
}

export interface FoundLine {
  path: string;
  line: number;
  text: string;
}

/** Looks through what .gitignore does not hide, hidden files included. Leaving the loop or an abort ends the search. */
export interface Search {
  files(scope: SearchScope): AsyncIterable<string>;
  lines(query: TextQuery): AsyncIterable<FoundLine>;
}
