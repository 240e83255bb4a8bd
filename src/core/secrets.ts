export const REDACTED = '[key hidden by Reins]';

/** Local servers take placeholders such as "ollama" for a key; hiding those would garble ordinary text. */
const SHORTEST_KEY = 12;

/** The keys in use, so that none reaches a log, a session or the screen. */
export class Secrets {
  private readonly keys = new Set<string>();

  add(key: string | undefined): void {
    if (key && key.length >= SHORTEST_KEY) this.keys.add(key);
  }

  redact(text: string): string {
    let redacted = text;
    for (const key of this.keys) redacted = redacted.replaceAll(key, REDACTED);
    return redacted;
  }

  /** Redacts every string in a JSON value. The value itself comes back where it holds no key. */
  redactAll<T>(value: T): T {
    if (this.keys.size === 0) return value;
    const json = JSON.stringify(value);
    const redacted = this.redact(json);
    return redacted === json ? value : JSON.parse(redacted);
  }
}
