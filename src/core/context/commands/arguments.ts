const PLACEHOLDER = /(\\?)\$(ARGUMENTS|(?:0|[1-9]\d?)(?![.,]?\d))/g;
const PLACEHOLDER_OR_QUOTING = /(\\?)\$(ARGUMENTS|(?:0|[1-9]\d?)(?![.,]?\d))|\$\(|\\[^$]|["'()]/g;

export class Arguments {
  /** False if some typed word has no placeholder in the template. */
  readonly areUsed: boolean;
  private readonly words: string[];
  private readonly last: number;

  constructor(
    template: string,
    private readonly text: string,
    private readonly countsFromZero = false,
  ) {
    this.words = Array.from(
      text.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g),
      (word) => word[1] ?? word[2] ?? word[0],
    );
    const used = [...template.matchAll(PLACEHOLDER)]
      .filter(([, backslash, name = '']) => !backslash && this.isPlaceholder(name))
      .map(([, , name]) => this.positionOf(name) || 0);
    this.last = countsFromZero ? Infinity : Math.max(0, ...used);
    const hasPlace = (position: number) => used.includes(0) || used.includes(Math.min(position, this.last));
    this.areUsed = this.words.every((_, index) => hasPlace(index + 1));
  }

  inProse(prose: string): string {
    return prose.replace(PLACEHOLDER, (_, backslash: string, name: string) => {
      if (backslash || !this.isPlaceholder(name)) return `$${name}`;
      return name === 'ARGUMENTS' ? this.text : this.wordsOf(name).join(' ');
    });
  }

  /** Quotes each argument for the place where it lands, so that it stays data. */
  inSnippet(line: string): string {
    const open: string[] = [];
    return line.replace(PLACEHOLDER_OR_QUOTING, (token, backslash?: string, name?: string) => {
      const inside = open.at(-1);
      if (name !== undefined) {
        // Between double quotes the shell needs the backslash too, and removes it itself.
        if (backslash) return inside === '"' ? token : `$${name}`;
        if (!this.isPlaceholder(name)) return token;
        const words = this.wordsOf(name);
        if (inside !== '"' && inside !== "'") return words.map(quoted).join(' ');
        const text = words.join(' ');
        return /^[\w@%+=:,./ -]*$/.test(text) ? text : `${inside}${quoted(text)}${inside}`;
      }
      if (token === inside ? token !== '(' : token === ')' && inside === '(') open.pop();
      else if (inside === "'") {
        if (token === "\\'") open.pop();
      } else if (token === '$(') open.push('(');
      else if (inside !== '"' && ['"', "'", '('].includes(token)) open.push(token);
      return token;
    });
  }

  /** `$50` is a price unless there is a fiftieth argument. */
  private isPlaceholder(name: string): boolean {
    const position = this.positionOf(name);
    return name === 'ARGUMENTS' || (position >= 1 && position <= Math.max(9, this.words.length));
  }

  private positionOf(name: string | undefined): number {
    return Number(name) + (this.countsFromZero ? 1 : 0);
  }

  private wordsOf(name: string): string[] {
    if (name === 'ARGUMENTS') return this.words;
    const position = this.positionOf(name);
    return this.words.slice(position - 1, position === this.last ? undefined : position);
  }
}

const quoted = (word: string) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
