import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../../core/base/errors';

/** The system silently drops events once its queue is full, which on Linux is at 16,384. */
const EVENTS_TRUSTED = 8_000;

/** On other systems one watch covers a whole tree, but its events are delayed. */
export const WATCHES_EACH_FOLDER = process.platform === 'linux';

/** Collects the names that changed, so that a step need not scan for them. */
export class Watcher {
  /** False once a folder could not be watched. */
  works = true;
  private readonly watches = new Map<string, FSWatcher>();
  private changed = new Map<string, Set<string>>();
  private events = 0;

  constructor(
    private readonly root: string,
    private readonly mostFolders: number,
    private readonly onChange: (path: string) => void,
  ) {}

  /** Call it before the folder is listed. `anew` is for a folder that may have been replaced. */
  add(folder: string, anew: boolean): void {
    if (!this.works || (!WATCHES_EACH_FOLDER && folder !== this.root)) return;
    const old = this.watches.get(folder);
    if (old && !anew) return;
    try {
      const options = { persistent: false, recursive: !WATCHES_EACH_FOLDER };
      const added = watch(folder, options, (_, name) => this.note(folder, name)).on('error', () => this.close());
      this.watches.set(folder, added);
      old?.close();
      if (this.watches.size > this.mostFolders) this.close();
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'EACCES') this.close();
    }
  }

  remove(folder: string): void {
    this.watches.get(folder)?.close();
    this.watches.delete(folder);
  }

  mark(path: string): void {
    const names = this.changed.get(dirname(path)) ?? new Set();
    this.changed.set(dirname(path), names.add(basename(path)));
  }

  /** The names that changed since the last call, by folder. Undefined where some may have been missed. */
  take(): Map<string, Set<string>> | undefined {
    const complete = this.events <= EVENTS_TRUSTED ? this.changed : undefined;
    this.changed = new Map();
    this.events = 0;
    return complete;
  }

  close(): void {
    this.works = false;
    for (const each of this.watches.values()) each.close();
    this.watches.clear();
  }

  private note(watched: string, name: string | null): void {
    this.events += name === null ? EVENTS_TRUSTED + 1 : 1;
    if (name === null || this.events > EVENTS_TRUSTED) return;
    const path = join(watched, name);
    this.mark(path);
    this.onChange(path);
  }
}
