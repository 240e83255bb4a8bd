import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import type { LayerOptions } from '../../core/config/layers';
import { nodeOf, plainOf } from '../../core/config/read/config-node';
import { reinsSettings } from '../../core/config/read/json-config';
import type { EditorSettingSources } from '../host';

/**
 * Reads the settings files directly, because the editor's API has no line numbers, drops a repeated key, moves a key
 * such as "7" to the front, and lags behind the disk. If the files do not match the API's values, as under a profile,
 * those values are used instead.
 */
export function settingsLayers({ userFiles, userValues, workspace }: EditorSettingSources): LayerOptions['editor'] {
  const keys = Object.keys(userValues);
  const inFiles = Object.assign({}, ...userFiles.map((path) => valuesIn(path, keys)));
  const user = isDeepStrictEqual(plainOf(nodeOf(userValues)), inFiles)
    ? userFiles.map((path) => ({ path }))
    : [{ path: 'User settings', values: userValues }];
  return { keys, user, workspace: workspace ? [workspace] : [] };
}

/** Ignores syntax errors, as VS Code does. */
function valuesIn(path: string, keys: string[]): unknown {
  try {
    return plainOf(reinsSettings(nodeOf(parse(readFileSync(path, 'utf8').replace(/^\uFEFF/, ''))), keys));
  } catch {
    return {};
  }
}
