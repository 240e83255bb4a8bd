/** Describes the paths that `find` or a similar program prints. */
export interface FoundPaths {
  starts: string[];
  /** Each path's name matches one of these globs, if there are any. */
  names: string[];
  /** No other test narrows them. */
  isExact: boolean;
  onlyTracked?: boolean;
  skipsHidden?: boolean;
  skipsLinks?: boolean;
  /** Each path stays one argument, blanks and all. */
  staysWhole?: boolean;
}

/** One argument of a command, after expansion. */
export interface Arg {
  /** Absent where it cannot be known beforehand. */
  value?: string;
  /** The word as written, for display. If a word expands to several arguments, it is empty for all but the first. */
  shown: string;
  /** What an unknown value is known to start with. */
  start?: string;
  /** An unknown value that may turn into several arguments, or none. */
  splits?: boolean;
  /** A process substitution: a pipe, not a file. */
  isPipe?: boolean;
  /** An unknown value, or an input, that is known to hold only such paths. */
  found?: FoundPaths;
}

export const quoted = (text: string) =>
  /^[^\s'"\\$`;&|<>()*?#]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;

export const literal = (value: string): Arg => ({ value, shown: quoted(value) });

/** An unknown value could be any option, unless its start says otherwise. */
export const mayBeOption = ({ value, start = '', splits, isPipe }: Arg) =>
  value === undefined && !isPipe && (splits === true || /^(-[^=]*)?$/.test(start));

export const shownText = (args: readonly Arg[]) => args.flatMap(({ shown }) => shown || []).join(' ');

/** The values joined by spaces, if all are known. */
export const joinedValue = (args: readonly Arg[]) =>
  args.every(({ value }) => value !== undefined) ? args.map(({ value }) => value).join(' ') : undefined;

export const wordsOf = (list: string) => list.split(/\s+/).filter(Boolean);

/** Builds a table from rows whose key is a list of names. */
export function tableOf<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  return new Map(Object.entries(rows).flatMap(([names, row]) => wordsOf(names).map((name) => [name, row] as const)));
}

interface Option {
  /** With its dashes; one letter for each in a cluster. */
  name: string;
  argument?: Arg;
}

export interface OptionSyntax {
  /** The options that take a value, separated by spaces. A trailing `?` takes one only if it is attached. */
  valued?: string;
  /** The first operand ends the options, as for a launcher. */
  stopsAtOperand?: boolean;
}

/** A command's arguments, read as getopt would. */
export class Options {
  readonly options: Option[] = [];
  readonly operands: Arg[] = [];
  private readonly valued: string[];

  constructor(args: readonly Arg[], { valued = '', stopsAtOperand = false }: OptionSyntax = {}) {
    this.valued = wordsOf(valued);
    const rest = args.toReversed();
    for (let arg = rest.pop(); arg; arg = rest.pop()) {
      const { value = '', start = '' } = arg;
      if (value === '--') break;
      if (value.startsWith('--')) this.readLong(value, rest);
      else if (/^-./s.test(value)) this.readCluster(value, rest);
      else if (/^--[^=]+=/.test(start)) {
        this.options.push({ name: start.slice(0, start.indexOf('=')), argument: { shown: arg.shown } });
      } else {
        this.operands.push(arg);
        if (stopsAtOperand) break;
      }
    }
    for (const arg of rest.reverse()) this.operands.push(arg);
  }

  private readLong(text: string, rest: Arg[]): void {
    const split = text.indexOf('=');
    if (split >= 0) this.options.push({ name: text.slice(0, split), argument: literal(text.slice(split + 1)) });
    // What follows an abbreviation may be its value or an operand, so it counts as both.
    else this.options.push({ name: text, argument: this.valued.includes(text) ? rest.pop() : rest.at(-1) });
  }

  private readCluster(text: string, rest: Arg[]): void {
    for (let index = 1; index < text.length; index++) {
      const name = `-${text[index]}`;
      const required = this.valued.includes(name);
      if (required || this.valued.includes(`${name}?`)) {
        const attached = text.slice(index + 1);
        this.options.push({ name, argument: attached ? literal(attached) : required ? rest.pop() : undefined });
        return;
      }
      this.options.push({ name });
    }
  }

  /** A long option counts when it is abbreviated, as GNU programs and git accept it. */
  private named(list: string): Option[] {
    const names = wordsOf(list);
    const isAbbreviation = (name: string) =>
      name.length > 2 && !this.valued.includes(name) && names.some((full) => full.startsWith(name));
    return this.options.filter(({ name }) => names.includes(name) || isAbbreviation(name));
  }

  has(names = ''): boolean {
    return this.named(names).length > 0;
  }

  /** Whether every option is one of these, spelled in full. */
  hasOnly(names: string): boolean {
    const known = wordsOf(names);
    return this.options.every(({ name }) => known.includes(name));
  }

  valuesOf(names = ''): Arg[] {
    return this.named(names).flatMap(({ argument }) => argument ?? []);
  }
}
