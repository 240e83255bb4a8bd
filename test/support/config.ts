import { onTestFinished } from 'vitest';
import { createConfigSource } from '../../src/core/config/source';
import { nodeDisk } from '../../src/node/disk';
import { openPendingChangeStore } from '../../src/node/store/pending-change-store';
import { openWorkspace } from '../../src/node/workspace';
import type { Rule } from '../../src/protocol/permissions';
import { makeScratch, type Tree } from './scratch';

export const USER = '../home/.config/reins/reins.json';

export const spelled = (rules: readonly Rule[] = []) =>
  rules.map(({ name, pattern, action }) => `${name} ${pattern} ${action}`);

/** The config of a scratch project. `open` reads it as a later run would. */
export function configured(files: Tree, { env = {}, folder = '.', projectConfig = true } = {}) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  const workspace = openWorkspace(scratch.path(folder), { ...scratch.env, ...env });
  const open = () =>
    createConfigSource({ workspace, disk: nodeDisk, projectConfig, pendingStore: openPendingChangeStore(workspace) });
  const source = open();
  const warnings = () =>
    source
      .current()
      .warnings.map(({ file, line, message }) => `${file?.replace(`${scratch.root}/`, '')}:${line}: ${message}`);
  return { ...scratch, workspace, open, source, warnings, rules: () => spelled(source.current().rules) };
}
