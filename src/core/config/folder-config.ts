import type { Config } from '../base/config';
import type { Disk, FileInfo } from '../base/disk';
import { pathsOf, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { awaitsImport, consentId, describeSetting, needsConsent } from './consent';
import { claudeFolder, managedFolder } from './imports/sources';
import {
  brokenFileWarnings,
  describeImports,
  type ImportModes,
  importModes,
  isFatal,
  underImportModes,
  waitingMessage,
} from './imports/take-over';
import { type LayerOptions, readLayers } from './layers';
import { mergeLayers } from './merge';
import { changesOf, type PendingChange, type PendingChanges, withPendingChanges } from './pending-changes';
import type { ConfigFile, Setting } from './setting';

export interface FolderOptions {
  workspace: Workspace;
  disk: Disk;
  pending: PendingChanges;
  layers(): LayerOptions;
  isConfirmed?(id: string): boolean;
  /** As on the command line, only other agents' settings need confirmation. So it is without `isConfirmed`, too. */
  trustsFolder?: boolean;
  onRead?(reading: Reading): void;
}

/** A setting that applies only once the user has confirmed it. */
export interface Unconfirmed {
  id: string;
  file: string;
  setting: Setting;
}

export interface Reading {
  /** Must not be used if `errors` is not empty, since a broken file's denies are missing. */
  config: Config;
  errors: NonNullable<ConfigFile['error']>[];
  unconfirmed: Unconfirmed[];
  confirmed: Unconfirmed[];
  pending: PendingChange[];
}

type Consent = Pick<Reading, 'unconfirmed' | 'confirmed'>;

/** The config of one workspace folder, read again whenever one of its files changed. */
export class FolderConfig {
  private last?: { files: ConfigFile[]; reading: Reading; changed(): boolean };
  private stale = false;

  constructor(private readonly options: FolderOptions) {}

  current(): Config {
    const { config, errors } = this.reading();
    if (errors[0]) throw errors[0];
    return config;
  }

  /** Forces a reload after a change outside the files, such as workspace trust or a confirmation. */
  invalidate(): void {
    this.stale = true;
  }

  reading(): Reading {
    if (this.last && !this.stale && !this.last.changed()) return this.last.reading;
    const { workspace } = this.options;
    const disk = watchedDisk(this.options.disk);
    const layers = this.options.layers();
    const files = readLayers({ workspace, disk }, layers);
    const isDeleted = (path: string) =>
      pathsOf(workspace.platform).isAbsolute(path) && disk.info(path)?.kind !== 'file';
    const changes = this.options.pending
      .update({ root: workspace.root, previous: this.last?.files, files, isDeleted })
      .filter(({ before }) => layers.projectConfig || before.layer === 'user');
    const pendingVersion = this.options.pending.version();
    const consent: Consent = { unconfirmed: [], confirmed: [] };
    const held = withPendingChanges(files, changes);
    const modes = importModes(
      held,
      (file, setting) => !this.asks(file, setting) || this.isConfirmed(consentId(file, setting)),
    );
    const pending = changes.filter(({ before }) => !before.product || modes[before.layer] !== false);
    const taken = underImportModes(held, modes);
    const counted = taken.map((file) => this.confirmedPart(file, consent, modes));
    const merged = mergeLayers(counted, workspace);
    const withheld = new Set(consent.unconfirmed.map(({ setting }) => setting));
    const imported = taken.flatMap((file) =>
      file.settings.filter((each) => withheld.has(each) && awaitsImport(file, each)),
    );
    const added = pending.flatMap((change) =>
      changesOf(change).added.map((setting) => ({ file: change.before.path, setting })),
    );
    const waiting = waitingOf(
      [...consent.unconfirmed, ...added],
      [...imported, ...added.map(({ setting }) => setting)],
    );
    merged.warnings.push(...brokenFileWarnings(files, modes));
    if (imported.length > 0) merged.warnings.push({ message: waitingMessage(imported) });
    const config: Config = {
      ...merged,
      ignoresProject: !layers.projectConfig,
      waiting,
      imports: modes,
      importReport: describeImports(taken, withheld, (path) => shownPath(path, workspace)),
      importPlaces: importPlacesOf(workspace),
    };
    const errors = files.flatMap((file) => (file.error && isFatal(file, modes) ? file.error : []));
    const reading = { config, errors, ...consent, pending };
    this.last = { files, reading, changed: () => disk.changed() || this.options.pending.version() !== pendingVersion };
    this.stale = false;
    this.options.onRead?.(reading);
    return reading;
  }

  private asks(file: ConfigFile, setting: Setting): boolean {
    return !!this.options.isConfirmed && !this.options.trustsFolder && needsConsent(file, setting);
  }

  private isConfirmed(id: string): boolean {
    return !!this.options.isConfirmed?.(id);
  }

  private confirmedPart(file: ConfigFile, { unconfirmed, confirmed }: Consent, modes: ImportModes): ConfigFile {
    const waits = (setting: Setting) => this.asks(file, setting) || (!modes[file.layer] && awaitsImport(file, setting));
    const withheld = new Set<Setting>();
    for (const setting of file.settings.filter(waits)) {
      const id = consentId(file, setting);
      if (!this.isConfirmed(id)) withheld.add(setting);
      (withheld.has(setting) ? unconfirmed : confirmed).push({ id, file: file.path, setting });
    }
    if (withheld.size === 0) return file;
    const settings = file.settings.flatMap((setting) => (withheld.has(setting) ? harmlessPart(setting) : [setting]));
    // The imported settings of all files share one warning.
    const [first, ...others] = [...withheld].filter((setting) => !awaitsImport(file, setting));
    if (!first) return { ...file, settings };
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    const message = `Not in force until you confirm it with "Reins: Review Project Config": ${describeSetting(first).title}${more}.`;
    return { ...file, settings, warnings: [...file.warnings, { message, file: file.path, line: first.line }] };
  }
}

function importPlacesOf(workspace: Workspace): string[] {
  const { join } = pathsOf(workspace.platform);
  const own = ['settings.json', '.claude.json', 'agents', 'commands', 'hooks'];
  return [...own.map((name) => join(claudeFolder(workspace), name)), managedFolder(workspace)];
}

/** `shared` are those that the command line can confirm too. */
function waitingOf(items: { file: string; setting: Setting }[], shared: readonly Setting[]): Config['waiting'] {
  if (items.length === 0) return undefined;
  return {
    providers: items.flatMap(({ setting: { key, name = '' } }) => (key === 'provider' ? name : [])),
    hasModel: items.some(({ setting }) => setting.key === 'model'),
    allows: items.flatMap(({ file, setting }) => {
      const { key, name: agent, value, line } = setting;
      if (key !== 'rule' || value.action !== 'allow') return [];
      return {
        agent,
        rule: { ...value, source: { layer: 'project', file, line } },
        needsEditor: !shared.includes(setting),
      };
    }),
  };
}

/** The part of an unconfirmed setting that applies anyway, because it only restricts. */
function harmlessPart(setting: Setting): Setting[] {
  if (setting.key === 'agent') {
    const { readOnly, disable, mode } = setting.value;
    return readOnly || disable
      ? [{ ...setting, value: { readOnly: readOnly || undefined, disable: disable || undefined, mode } }]
      : [];
  }
  return setting.key === 'sandbox' ? [{ ...setting, value: { enabled: setting.value.enabled } }] : [];
}

/** Records the version of each path that is accessed, so that `changed` can tell cheaply whether to reload. */
function watchedDisk(disk: Disk): Disk & { changed(): boolean } {
  const seen = new Map<string, { listed: boolean; stamp: string | undefined }>();
  // A folder's version changes whenever a file is created in it, which matters only if the folder was listed.
  const stampOf = (info: FileInfo | undefined, listed: boolean) =>
    info?.kind === 'folder' && !listed ? 'folder' : info?.version;

  function record(path: string, listed: boolean): FileInfo | undefined {
    const info = disk.info(path);
    const before = seen.get(path);
    if (!before || (listed && !before.listed)) seen.set(path, { listed, stamp: stampOf(info, listed) });
    return info;
  }

  return {
    ...disk,
    info: (path) => record(path, false),
    list: (folder) => (record(folder, true)?.kind === 'folder' ? disk.list(folder) : []),
    changed() {
      for (const [path, { listed, stamp }] of seen) if (stampOf(disk.info(path), listed) !== stamp) return true;
      return false;
    },
  };
}
