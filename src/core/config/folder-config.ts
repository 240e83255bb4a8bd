import type { Config } from '../base/config';
import type { Disk, FileInfo } from '../base/disk';
import { pathsOf } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { consentId, describeSetting, needsConsent } from './consent';
import { type LayerOptions, readLayers } from './layers';
import { mergeLayers } from './merge';
import { changesOf, type PendingChange, type PendingChanges, withPendingChanges } from './pending-changes';
import type { ConfigFile, Setting } from './setting';

export interface FolderOptions {
  workspace: Workspace;
  disk: Disk;
  pending: PendingChanges;
  layers(): LayerOptions;
  /** Only the editor passes this. Without it, no setting needs confirmation. */
  isConfirmed?(id: string): boolean;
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
    const pending = this.options.pending
      .update({ root: workspace.root, previous: this.last?.files, files, isDeleted })
      .filter(({ before }) => layers.projectConfig || before.layer === 'user');
    const pendingVersion = this.options.pending.version();
    const consent: Consent = { unconfirmed: [], confirmed: [] };
    const counted = withPendingChanges(files, pending).map((file) => this.confirmedPart(file, consent));
    const waiting = waitingOf([
      ...consent.unconfirmed,
      ...pending.flatMap((change) => changesOf(change).added.map((setting) => ({ file: change.before.path, setting }))),
    ]);
    const config = { ...mergeLayers(counted, workspace), ignoresProject: !layers.projectConfig, waiting };
    const reading = { config, errors: files.flatMap(({ error }) => error ?? []), ...consent, pending };
    this.last = { files, reading, changed: () => disk.changed() || this.options.pending.version() !== pendingVersion };
    this.stale = false;
    this.options.onRead?.(reading);
    return reading;
  }

  private confirmedPart(file: ConfigFile, { unconfirmed, confirmed }: Consent): ConfigFile {
    const { isConfirmed } = this.options;
    if (!isConfirmed) return file;
    const withheld = new Set<Setting>();
    for (const setting of file.settings.filter((setting) => needsConsent(file, setting))) {
      const id = consentId(file, setting);
      if (!isConfirmed(id)) withheld.add(setting);
      (withheld.has(setting) ? unconfirmed : confirmed).push({ id, file: file.path, setting });
    }
    const [first] = withheld;
    if (!first) return file;
    const more = withheld.size > 1 ? ` and ${withheld.size - 1} more` : '';
    const message = `Not in force until you confirm it with "Reins: Review Project Config": ${describeSetting(first).title}${more}.`;
    return {
      ...file,
      settings: file.settings.flatMap((setting) => (withheld.has(setting) ? harmlessPart(setting) : [setting])),
      warnings: [...file.warnings, { message, file: file.path, line: first.line }],
    };
  }
}

function waitingOf(items: { file: string; setting: Setting }[]): Config['waiting'] {
  if (items.length === 0) return undefined;
  return {
    providers: items.flatMap(({ setting: { key, name = '' } }) => (key === 'provider' ? name : [])),
    hasModel: items.some(({ setting }) => setting.key === 'model'),
    allows: items.flatMap(({ file, setting: { key, name: agent, value, line } }) =>
      key === 'rule' && value.action === 'allow'
        ? { agent, rule: { ...value, source: { layer: 'project', file, line } } }
        : [],
    ),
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
