import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import * as vscode from 'vscode';
import type { EditorSettings, LayerOptions } from '../../core/config/layers';
import { reinsSettings } from '../../core/config/read/json-config';
import { plainOf, writtenOf } from '../../core/config/read/written';

const KEYS = ['permission', 'model', 'shell', 'sandbox'];

/**
 * Finds the files behind VS Code's settings. They are read directly, because the settings API knows no lines,
 * drops a repeated key, moves a key such as "7" to the front, and lags behind the disk.
 */
export function settingsLayers(
  context: Pick<vscode.ExtensionContext, 'globalStorageUri'>,
): NonNullable<LayerOptions['editor']> {
  const file = vscode.workspace.workspaceFile;
  const isSaved = file?.scheme === 'file';
  const workspace = isSaved
    ? { path: file.fsPath }
    : { path: 'Workspace settings', values: valuesOf('workspaceValue') };
  return { keys: KEYS, user: userSettings(context), workspace: file ? [workspace] : [] };
}

/** No API names the user's settings file. Under a profile or over Remote SSH it is not the usual one. */
function userSettings({ globalStorageUri }: Pick<vscode.ExtensionContext, 'globalStorageUri'>): EditorSettings[] {
  const userFolder = join(globalStorageUri.fsPath, '..', '..');
  const usual = [join(userFolder, 'settings.json'), join(userFolder, '..', 'Machine', 'settings.json')];
  const values = valuesOf('globalValue');
  const inFiles = Object.assign({}, ...usual.map(valuesIn));
  return isDeepStrictEqual(plainOf(writtenOf(values)), inFiles)
    ? usual.map((path) => ({ path }))
    : [{ path: 'User settings', values }];
}

function valuesOf(scope: 'globalValue' | 'workspaceValue'): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration('reins', null);
  return Object.fromEntries(KEYS.map((key) => [key, settings.inspect(key)?.[scope]]));
}

/** As VS Code reads them, which is without minding a syntax error. */
function valuesIn(path: string): unknown {
  try {
    return plainOf(reinsSettings(writtenOf(parse(readFileSync(path, 'utf8').replace(/^\uFEFF/, ''))), KEYS));
  } catch {
    return {};
  }
}
