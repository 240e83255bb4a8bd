import { isUtf8 } from 'node:buffer';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, ReinsError } from '../../core/base/errors';
import type { FolderConfig } from '../../core/config/folder-config';
import type { Grant } from '../../protocol/permissions';
import type { Host } from '../host';
import { appendRules } from './append-rules';
import { rulesToShare } from './rules-to-share';

/**
 * Writes an "Always" answer to the folder's settings, and returns what must be confirmed for it to apply. It is
 * synchronous, so that no other change to the file can be mistaken for this one.
 */
export function saveRules(folder: FolderConfig, root: string, grants: readonly Grant[], host: Host) {
  const file = join(root, '.vscode', 'settings.json');
  const rules = rulesToShare(
    grants,
    folder.current().rules.filter(({ source }) => !source.imported),
  );
  const refusal = (cause: string) => new ReinsError('config', `The rule was not saved to ${file}: ${cause}`, { file });
  const isHere = (change: { before: { path: string } }) => change.before.path === file;

  if (!host.trustsProject()) throw refusal('the settings of a workspace count only once you trust it.');
  if (host.editor?.files.unsavedText(file) !== undefined)
    throw refusal('it has unsaved changes. Save or revert them first.');
  if (folder.reading().pending.some(isHere)) throw refusal('a change to it waits for "Reins: Review Project Config".');

  try {
    const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
    if (!isUtf8(bytes)) throw refusal('it is not UTF-8. Save it as UTF-8 first.');
    const [, mark = '', text = ''] = /^(\uFEFF?)(.*)$/s.exec(bytes.toString()) ?? [];
    const changed = appendRules(file, text, rules);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, mark + changed);
  } catch (error) {
    throw error instanceof ReinsError ? error : refusal(messageOf(error));
  }

  const { pending, unconfirmed } = folder.reading();
  const saved = unconfirmed.filter(
    ({ file: path, setting: { key, value } }) =>
      path === file &&
      key === 'rule' &&
      rules.some(({ name, pattern }) => name === value.name && pattern === value.pattern),
  );
  return { pending: pending.filter(isHere), ids: saved.map(({ id }) => id) };
}
