import { showInvisibles } from '../protocol/explain';

/**
 * Makes text from a model, a file or a user safe for a notification or a quick pick, which would otherwise
 * turn `[label](command:…)` into a link and `$(name)` into an icon, and would join lines.
 */
export function plainText(text: string): string {
  return showInvisibles(text).replaceAll('\n', ' ⏎ ').replaceAll('](', ']\u200B(').replaceAll('$(', '$\u200B(');
}
