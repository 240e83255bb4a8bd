export const REDACTED = '[key hidden by Reins]';

/** Local servers take placeholders such as "ollama" for a key; hiding those would garble ordinary text. */
const SHORTEST_KEY = 12;

/** An editor's encrypted store, which the command line cannot read. */
export interface SecretStorage {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

/** The keys in use, so that none reaches a log, a session or the screen. */
export class Secrets {
  /** Each key as it is and as a JSON file spells it. The longest come first, since one may contain another. */
  private spellings: string[] = [];

  add(key: string | undefined): void {
    if (!key || key.length < SHORTEST_KEY || this.spellings.includes(key)) return;
    this.spellings = [...new Set([...this.spellings, key, escaped(key)])].sort((a, b) => b.length - a.length);
  }

  redact(text: string): string {
    return this.spellings.reduce((redacted, key) => redacted.replaceAll(key, REDACTED), text);
  }

  /** Redacts every string in a JSON value, field names included. The value itself comes back where it holds no key. */
  redactAll<T>(value: T): T {
    if (this.spellings.length === 0) return value;
    const json = JSON.stringify(value);
    if (!this.spellings.some((key) => json.includes(escaped(key)))) return value;
    return JSON.parse(json, (_, part: unknown) => {
      if (typeof part === 'string') return this.redact(part);
      if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
      return Object.fromEntries(Object.entries(part).map(([name, field]) => [this.redact(name), field]));
    });
  }
}

const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
