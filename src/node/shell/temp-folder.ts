import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export class TempFolder {
  private made?: string;

  get path(): string {
    this.made ??= realpathSync(mkdtempSync(join(tmpdir(), 'reins-')));
    return this.made;
  }

  /** Empty where the system has no usable folder for temporary files. */
  pathIfAny(): string {
    try {
      return this.path;
    } catch {
      return '';
    }
  }

  /** Makes it again where a cleaner has swept it from a long session. */
  subfolder(name: string): string {
    const folder = join(this.path, name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  remove(): void {
    try {
      if (this.made) rmSync(this.made, { recursive: true, force: true });
    } catch {
      // Files that a command made undeletable are left to the system's clean-up.
    }
    this.made = undefined;
  }
}
