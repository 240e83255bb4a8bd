const isLowSurrogate = (text: string, index: number) => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** At most `length` UTF-16 units from the start, never half a character. */
export function headOf(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, isLowSurrogate(text, length) ? length - 1 : length);
}

export function tailOf(text: string, length: number): string {
  const start = text.length - length;
  return start <= 0 ? text : text.slice(isLowSurrogate(text, start) ? start + 1 : start);
}

/** Keeps the head and the tail of a text that is too long, and says how much is left out between them. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const [head, tail] = [headOf(text, length >> 1), tailOf(text, length >> 1)];
  return `${head}\n[${text.length - head.length - tail.length} characters left out]\n${tail}`;
}

export function oneLine(text: string, length: number): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length <= length ? line : `${headOf(line, length - 1)}…`;
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;
