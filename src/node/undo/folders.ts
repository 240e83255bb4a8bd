import { join } from 'node:path';
import { hashOf } from './hash';

/** One session's record of changes, with the contents on both sides of each. */
export const ledgerFolder = (store: string, sessionId = '') => join(store, 'undo', 'sessions', sessionId);

export const baselineKey = (root: string) => hashOf(root).slice(0, 16);

/** The last known state of one workspace folder, shared by its sessions. */
export const baselineFolder = (store: string, key = '') => join(store, 'undo', 'baselines', key);

/** One file for each turn that is watching for changes by commands. */
export const runningFolder = (store: string) => join(store, 'undo', 'running');

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE = { mode: 0o600 } as const;
