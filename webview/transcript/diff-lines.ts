export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
  /** Its number in the new file; for a removed line, that of the line now in its place. */
  line: number;
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same' };

export function diffLines(hunks: string, context: number): DiffLine[] {
  const all: DiffLine[] = [];
  let line = 1;
  for (const row of hunks.split(/\r?\n/).filter(Boolean)) {
    const [kind, start] = [KINDS[row.charAt(0)], /^@@ \S+ \+(\d+)/.exec(row)?.[1]];
    if (kind) all.push({ kind, text: row.slice(1), line: kind === 'removed' ? line : line++ });
    else if (start) line = Number(start);
    else all.push({ kind: 'gap', text: row, line });
  }

  const shown: DiffLine[] = [];
  all.forEach((row, index) => {
    if (all.slice(Math.max(0, index - context), index + context + 1).every(({ kind }) => kind === 'same')) return;
    if (row.line > (shown.at(-1)?.line ?? row.line) + 1) shown.push({ kind: 'gap', text: '⋯', line: row.line });
    shown.push(row);
  });
  return shown;
}
