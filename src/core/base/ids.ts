const randomLetters = (length: number) =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join('');

/** Sorts by time. It names things and guards nothing, so it does without the cost of loading node:crypto. */
export function newId(prefix: string): string {
  return `${prefix}_${Date.now().toString(36)}${randomLetters(8)}`;
}
