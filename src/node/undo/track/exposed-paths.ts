import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quietly } from '../../../core/base/errors';
import { shownPath } from '../../../core/base/paths';
import { statsOf } from '../baseline/entry';
import { isCache } from '../baseline/ignore-rules';
import type { ExposedPath } from './overwrites';
import type { Recorder } from './recorder';

const MOST_NAMED = 3;

/** The paths that a command is seen to change and that the baseline does not hold, such as ignored and outside ones. */
export class ExposedPaths {
  readonly exposed: ExposedPath[];

  /** What was made after `since` is the turn's own scratch work. */
  constructor(paths: readonly string[], since: number, whyUncovered: (path: string) => string | undefined) {
    this.exposed = paths.flatMap((given) => {
      const path = join(quietly(() => realpathSync.native(dirname(given))) ?? dirname(given), basename(given));
      const stats = statsOf(path);
      if (typeof stats !== 'object' || stats.birthtimeMs > since || isCache(path)) return [];
      const reason = whyUncovered(path);
      return reason ? { path, reason, stats } : [];
    });
  }

  warning(root: string): string | undefined {
    const named = this.exposed
      .slice(0, MOST_NAMED)
      .map(({ path, reason }) => `${shownPath(path, { root, platform: process.platform })} (${reason})`);
    const more = this.exposed.length > MOST_NAMED ? ` and ${this.exposed.length - MOST_NAMED} more` : '';
    return named.length > 0 ? `Undo cannot take back what this command does to ${named.join(', ')}${more}.` : undefined;
  }

  /** Call it when the command has ended. */
  recordRemovals(recorder: Recorder): void {
    for (const { path, reason, stats } of this.exposed) {
      const now = statsOf(path);
      const isAnotherFolder = typeof now === 'object' && stats.isDirectory() && now.birthtimeMs !== stats.birthtimeMs;
      if (!now || isAnotherFolder) recorder.cannotCover(path, reason, stats.isDirectory() ? 'folder' : 'file');
    }
  }
}
