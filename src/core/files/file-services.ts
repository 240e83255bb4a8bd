import type { Disk } from '../base/disk';
import type { Files } from '../base/files';
import type { Programs } from '../base/programs';
import type { Language } from '../language/language';
import type { Journal } from '../undo/ledger/journal';
import type { CommandChanges } from './command-changes';
import type { Search } from './read/search';
import type { SeenFiles } from './seen';

export interface FileServices {
  files: Files;
  disk: Disk;
  search: Search;
  journal: Pick<Journal, 'recordWrites' | 'caughtUp'>;
  seen: SeenFiles;
  /** Runs formatters. */
  programs?: Programs;
  commandChanges?: CommandChanges;
  /** Absent outside the editor. */
  language?: Language;
}
