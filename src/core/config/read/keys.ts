import type { ConfigNode, Field } from './config-node';
import type { ConfigReader } from './reader';

/** Valid in opencode or Kilo, and of no use to Reins. */
export const FOREIGN_KEYS = new Set(
  `attachment auto_collapse_reasoning autoshare autoupdate commit_message compaction console disabled_providers
  enabled_providers enterprise experimental indexing keybinds layout logLevel lsp media plugin plugins
  reference references remote_control server share snapshot snapshots subagent_depth subagent_model subagent_variant
  terminal_command_display theme tool_output tui username warming watcher websearch`.split(/\s+/),
);

/** Renames fields, such as from opencode 2's names to ours. `null` as the new name drops the field. */
export function renamed(fields: Field[], names: Record<string, string | null>): Field[] {
  return fields.flatMap((field) => {
    const key = Object.hasOwn(names, field.key) ? names[field.key] : field.key;
    return typeof key === 'string' ? [{ ...field, key }] : [];
  });
}

export const mapOf = (fields: Field[], line?: number): ConfigNode => ({ kind: 'map', line, fields });

export function warnUnknown(reader: ConfigReader, { key, line }: Field, known: readonly string[]): void {
  const meant = similarTo(key, known);
  reader.warn(line, `The key "${key}" is unknown and has no effect.${meant ? ` Did you mean "${meant}"?` : ''}`);
}

/** Other products have many nested keys, so in their files only a near miss is worth a warning. */
export function checkKeys(reader: ConfigReader, fields: Field[], known: readonly string[]): void {
  for (const field of fields) {
    if (known.includes(field.key)) continue;
    if (!reader.file.foreign || similarTo(field.key, known)) warnUnknown(reader, field, known);
  }
}

/** The known word that differs only in case, in separators or by one typo. */
export function similarTo(word: string, known: readonly string[]): string | undefined {
  const bare = (text: string) => text.toLowerCase().replace(/[^a-z]/g, '');
  return known.find((candidate) => differsByOneTypo(bare(word), bare(candidate)));
}

function differsByOneTypo(a: string, b: string): boolean {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const restAgrees = (skipA: number, skipB: number) => a.slice(same + skipA) === b.slice(same + skipB);
  const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
  return restAgrees(1, 1) || restAgrees(0, 1) || restAgrees(1, 0) || (swapped && restAgrees(2, 2));
}
