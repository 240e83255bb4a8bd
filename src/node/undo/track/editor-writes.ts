import { readFileSync, realpathSync, statSync } from 'node:fs';
import { quietly } from '../../../core/base/errors';
import { userFolders } from '../../workspace';
import { hashOf, inRealFolder } from '../folders';
import { activityFiles, announceWrite, post } from './activity-records';

/** Tells running turns, in any process, that the user saves a file, so that no command is blamed for the change. */
export function reportSave(given: string, when: 'before' | 'after'): void {
  const path = quietly(() => realpathSync.native(given)) ?? inRealFolder(given);
  const hash = () => hashOf(readFileSync(path));
  // VS Code makes a new file empty, and then saves it.
  const replaces = () => quietly(() => (statSync(path).size > 0 ? hash() : undefined));
  const write = when === 'after' ? { path, hash } : { path, replaces };
  quietly(() => announceWrite(userFolders(process.env).store, write));
}

/** The same for a file or folder that the user is about to create, delete or rename. */
export function reportFileOperation(path: string): void {
  const record = { type: 'handled', path: inRealFolder(path), time: Date.now() } as const;
  for (const file of activityFiles(userFolders(process.env).store)) post(file, record);
}
