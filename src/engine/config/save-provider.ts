import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { applyEdits, modify, type ParseError, parse } from 'jsonc-parser';
import { messageOf, ReinsError } from '../../core/base/errors';
import { plainText } from '../../core/text/encoding';

export interface SavedProvider {
  provider: string;
  baseURL?: string;
  /** A cloud's region, profile, project or location. */
  options?: Record<string, string>;
  model: string;
  contextLimit?: number;
  /** The variable from which the command line takes the key. */
  keyVariable?: string;
}

/** Adds a server to the user's reins.json, which the command line reads too. Comments and other keys stay. */
export async function saveProvider(configHome: string, saved: SavedProvider): Promise<void> {
  const plain = join(configHome, 'reins', 'reins.json');
  const file = existsSync(`${plain}c`) ? `${plain}c` : plain;
  try {
    const bytes = existsSync(file) ? await readFile(file) : Buffer.alloc(0);
    const text = withProvider(plainText(bytes), saved);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, bytes.includes('\r') ? text.replaceAll('\n', '\r\n') : text);
  } catch (error) {
    const message = `The server could not be saved in ${file} (${messageOf(error)}). Correct that and set the model up again.`;
    throw new ReinsError('config', message, { file });
  }
}

function withProvider(text: string, saved: SavedProvider): string {
  const { provider, baseURL, options, model, contextLimit, keyVariable } = saved;
  const errors: ParseError[] = [];
  const known = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })?.provider?.[provider];
  if (errors.length > 0) throw new Error('it is not valid JSON');
  const changes: [string[], unknown][] = [
    ...Object.entries({ baseURL, ...options }).map(([name, value]): [string[], unknown] => [['options', name], value]),
    [['env'], keyVariable && !known?.env ? [keyVariable] : undefined],
    [['models', model], known?.models?.[model] ? undefined : contextLimit ? { limit: { context: contextLimit } } : {}],
  ];
  const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2, eol: '\n' };
  return changes
    .filter(([, value]) => value !== undefined)
    .reduce(
      (changed, [path, value]) =>
        applyEdits(changed, modify(changed, ['provider', provider, ...path], value, { formattingOptions })),
      text,
    );
}
