import { withAndWithoutFolders } from '../../permissions/path-rules';
import type { ConfigReader } from './reader';

/** Turns the gitignore lines of a `.kilocodeignore` in the folder into rules on reading and editing. */
export function readKiloIgnore(reader: ConfigReader, folder: string): void {
  for (const [index, text] of reader.text().split('\n').entries()) {
    const entry = text.trim();
    if (!entry || entry.startsWith('#')) continue;
    const isException = entry.startsWith('!');
    // A `!` line restores the default verdicts, as nearly as a rule can.
    const actions = isException ? ({ read: 'allow', edit: 'ask' } as const) : ({ read: 'deny', edit: 'deny' } as const);
    for (const below of patternsOf(entry.slice(isException ? 1 : 0), isException)) {
      for (const [name, action] of Object.entries(actions)) {
        const value = { name, pattern: `${folder}/${below}`, action, derived: true };
        reader.add({ key: 'rule', line: index + 1, value });
      }
    }
  }
}

/** Rules have no character classes, so `[abc]` becomes `?` in a deny and stays literal in an exception. */
function patternsOf(entry: string, isException: boolean): string[] {
  const glob = entry.replace(/\\(.)|\[[^\]]+\]/g, (match, escaped?: string) => escaped ?? (isException ? match : '?'));
  const path = glob.replace(/\/$/, '');
  const anchored = path.includes('/') ? path.replace(/^\//, '') : `**/${path}`;
  return withAndWithoutFolders(anchored).flatMap((name) => (glob.endsWith('/') ? [`${name}/*`] : [name, `${name}/*`]));
}
