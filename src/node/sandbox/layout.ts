import { dirname } from 'node:path';

export type ZoneAccess = 'write' | 'read' | 'none';

export interface Zone {
  /** With links resolved. */
  path: string;
  isFolder: boolean;
  access: ZoneAccess;
  /** Another folder, which is shown at `path` in place of what is there. */
  source?: string;
}

const STRICTNESS: Record<ZoneAccess, number> = { write: 0, read: 1, none: 2 };

export const isStricter = (access: ZoneAccess, than: ZoneAccess): boolean => STRICTNESS[access] > STRICTNESS[than];

export const isBelow = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

/** What a command may do on the disk. The innermost zone around a path decides, and outside all it may only read. */
export class Layout {
  private readonly byPath: Map<string, Zone>;

  constructor(zones: readonly Zone[] = []) {
    this.byPath = new Map(zones.map((zone) => [zone.path, zone]));
  }

  accessTo(path: string): ZoneAccess {
    return this.byPath.get(path)?.access ?? this.accessAround(path);
  }

  set(zone: Zone): void {
    this.byPath.set(zone.path, zone);
  }

  tighten(zone: Zone): void {
    if (isStricter(zone.access, this.accessTo(zone.path))) this.set(zone);
  }

  /** Outer ones first, and without those that change nothing. */
  get zones(): Zone[] {
    const effective = [...this.byPath.values()].filter(
      ({ path, access }) => access !== this.accessAround(path) || this.byPath.get(dirname(path))?.source,
    );
    return effective.sort((a, b) => a.path.length - b.path.length);
  }

  /** The writable folders above a restricted path. Renaming one would move the path out of its rule's reach. */
  get pinnedFolders(): string[] {
    const folders = new Set<string>();
    for (const { path } of this.zones.filter(({ access }) => access !== 'write')) {
      for (let inner = path; dirname(inner) !== '/' && this.accessAround(inner) === 'write'; inner = dirname(inner)) {
        folders.add(dirname(inner));
      }
    }
    return [...folders].sort((a, b) => a.length - b.length);
  }

  private accessAround(path: string): ZoneAccess {
    return path === '/' ? 'read' : this.accessTo(dirname(path));
  }
}
