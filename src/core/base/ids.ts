const randomLetters = (length: number) =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join('');

/** Ids sort by time. They are not secrets, so node:crypto, which is slow to load, is not needed. */
export function newId(prefix: string): string {
  return `${prefix}_${Date.now().toString(36)}${randomLetters(8)}`;
}
