import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Environment } from '../../core/base/workspace';

export interface Pty {
  pid: number;
  write(text: string): void;
  kill(): void;
  resize(columns: number, rows: number): void;
  onData(listener: (text: string) => void): void;
  onExit(listener: (end: { exitCode: number; signal?: number }) => void): void;
}

export type SpawnPty = (
  program: string,
  args: string[],
  options: { name: string; cwd: string; env: Environment; cols: number; rows: number },
) => Pty;

const MODULE_FOLDERS = ['node_modules', 'node_modules.asar'];

/**
 * The node-pty that VS Code runs its own terminals on, which is built for this very machine. Owning the
 * pseudo-terminal gives Reins every byte; the shell integration API stops at whatever looks like a prompt.
 */
export function editorPty(appRoot: string): SpawnPty {
  const load = createRequire(join(appRoot, 'package.json'));
  const failures: unknown[] = [];
  for (const folder of MODULE_FOLDERS) {
    try {
      return load(join(appRoot, folder, 'node-pty')).spawn;
    } catch (error) {
      failures.push(error);
    }
  }
  throw new Error("this editor's terminal library (node-pty) could not be loaded", { cause: failures });
}
