import { createHash } from 'node:crypto';
import { describeSetting } from './consent';
import { type ConfigFile, type ConfigLocation, fingerprintOf, type Setting } from './setting';

/** A file that changed while one of the agent's commands ran. */
export interface PendingChange {
  key: string;
  before: ConfigFile;
  /** Absent where the file was deleted. */
  now?: ConfigFile;
}

/** A file's settings before the change. In the store, a setting that may contain an API key is replaced by its hash. */
export interface KeptFile extends ConfigLocation {
  settings: (Setting | string)[];
}

/** Shares pending changes with later runs and other windows. */
export interface PendingChangeStore {
  version(): string | undefined;
  all(): Map<string, KeptFile>;
  /** False where it could not be saved. */
  save(key: string, kept: KeptFile): boolean;
  delete(key: string): void;
}

export interface Readings {
  root: string;
  previous: readonly ConfigFile[] | undefined;
  files: readonly ConfigFile[];
  /** Tells a deleted file from one that this host or run does not read. */
  isDeleted(path: string): boolean;
}

/**
 * Keeps a command from loosening its own rules. If a config file changes while a command runs, its old settings stay in
 * force until the user confirms the change or the file changes back. Only what tightens the rules applies at once: new
 * denies, new asks and removed allows.
 */
export class PendingChanges {
  private commands = 0;
  private changes = 0;
  private readonly records = new Map<string, { kept: KeptFile; isStored: boolean }>();

  constructor(private readonly store?: PendingChangeStore) {}

  /** Changes whenever a pending change is added or released, in this process or another. */
  version(): string {
    return `${this.changes} ${this.store?.version()}`;
  }

  commandStarts(): () => void {
    this.commands++;
    return () => void this.commands--;
  }

  release(key: string): void {
    this.store?.delete(key);
    this.records.delete(key);
    this.changes++;
  }

  /** Applies the settings that Reins itself wrote. The rest of the file's change stays pending. */
  acceptOwn(change: PendingChange, isOwn: (setting: Setting) => boolean): void {
    const { key, before, now } = change;
    const others = (file: ConfigFile) => ({ ...file, settings: file.settings.filter((setting) => !isOwn(setting)) });
    if (!now || now.error) return;
    if (isHarmless(others(before), others(now))) this.release(key);
    else this.change(key, { ...before, settings: [...others(before).settings, ...now.settings.filter(isOwn)] });
  }

  /** Compares two readings of a folder's config, and returns the pending changes that affect it. */
  update({ root, previous, files, isDeleted }: Readings): PendingChange[] {
    this.followStore();
    const byKey = (list: readonly ConfigFile[]) => new Map(list.map((file) => [keyOf(root, file), file]));
    const current = byKey(files);
    if (previous && this.commands > 0) {
      const earlier = byKey(previous);
      for (const [key, file] of new Map([...current, ...earlier])) {
        const before = earlier.get(key) ?? { ...file, settings: [] };
        if (!this.records.has(key) && !isHarmless(before, current.get(key))) this.change(key, before);
      }
    }
    return [...this.records].flatMap(([key, { kept }]) => {
      const now = current.get(key);
      if (key !== keyOf(root, kept) || !(now || isDeleted(kept.path))) return [];
      const before = restored(kept, now);
      if (!isHarmless(before, now)) return [{ key, before, now }];
      this.release(key);
      return [];
    });
  }

  private change(key: string, { path, layer, foreign, product, rank, settings }: KeptFile): void {
    const place = { path, layer, foreign, product, rank };
    const hidden = settings.map((setting) =>
      typeof setting !== 'string' && mayHoldKey(setting) ? hashOf(setting) : setting,
    );
    const isStored = !!this.store?.save(key, { ...place, settings: hidden });
    this.records.set(key, { kept: { ...place, settings }, isStored });
    this.changes++;
  }

  private followStore(): void {
    const stored = this.store?.all() ?? new Map<string, KeptFile>();
    for (const [key, kept] of stored) if (!this.records.has(key)) this.records.set(key, { kept, isStored: true });
    for (const [key, { kept, isStored }] of this.records) {
      if (!isStored || stored.has(key)) continue;
      // Another process confirmed it, unless a command is running, which may have deleted the record itself.
      if (this.commands > 0) this.change(key, kept);
      else this.release(key);
    }
  }
}

const mayHoldKey = ({ key, externalTokens }: Setting) =>
  externalTokens !== undefined || ['provider', 'mcp', 'instructions', 'env', 'formatter'].includes(key);

const hashOf = (setting: Setting) => createHash('sha256').update(fingerprintOf(setting)).digest('base64url');

function restored(kept: KeptFile, now: ConfigFile | undefined): ConfigFile {
  const byHash = new Map(now?.settings.filter(mayHoldKey).map((setting) => [hashOf(setting), setting]));
  const settings = kept.settings.flatMap((setting) =>
    typeof setting === 'string' ? (byHash.get(setting) ?? []) : setting,
  );
  return { ...kept, rank: now?.rank ?? kept.rank, settings, warnings: [], includes: now?.includes ?? [] };
}

/** The user's files are shared by all folders. */
const keyOf = (root: string, { layer, path }: ConfigLocation) => `${layer === 'user' ? '' : root}\n${path}`;

/** A skill is only text for the model, like AGENTS.md. */
const grantsNothing = (setting: Setting) => setting.key === 'skill';

const isDeny = (setting: Setting) => setting.key === 'rule' && setting.value.action === 'deny';

const isAllow = (setting: Setting) => setting.key === 'rule' && setting.value.action === 'allow';

/** Whether the change only adds denies or removes allows, and keeps the other settings in their order. */
function isHarmless(before: ConfigFile, now: ConfigFile | undefined): boolean {
  if (now?.error) return false;
  const expected = withoutLostAllows(before, now)
    .filter((setting) => !grantsNothing(setting))
    .map(fingerprintOf);
  let found = 0;
  for (const setting of now?.settings ?? []) {
    if (fingerprintOf(setting) === expected[found]) found++;
    else if (!isDeny(setting) && !grantsNothing(setting)) return false;
  }
  return found === expected.length;
}

/** Removing an allow only tightens the rules, so it applies at once. */
function withoutLostAllows(before: ConfigFile, now: ConfigFile | undefined): Setting[] {
  const left = new Set(now?.settings.map(fingerprintOf));
  return before.settings.filter((setting) => !isAllow(setting) || left.has(fingerprintOf(setting)));
}

export function changesOf({ before, now }: PendingChange): { added: Setting[]; removed: Setting[] } {
  const without = (settings: Setting[], others: Setting[]) => {
    const known = new Set(others.map(fingerprintOf));
    return settings.filter((setting) => !known.has(fingerprintOf(setting)));
  };
  return {
    added: without(now?.settings ?? [], before.settings),
    removed: without(before.settings, now?.settings ?? []),
  };
}

const HOW_TO_CONFIRM = 'Confirm the rest with "Reins: Review Project Config" or `reins confirm`.';

/** Replaces each file that has a pending change by the settings that apply until it is confirmed. */
export function withPendingChanges(files: readonly ConfigFile[], pending: readonly PendingChange[]): ConfigFile[] {
  const records = pending.map((change): ConfigFile => {
    // As the last match, a new ask would override an earlier deny, so the new rules may only tighten.
    const tightening = changesOf(change).added.flatMap((setting) =>
      setting.key === 'rule' && setting.value.action !== 'allow'
        ? [{ ...setting, value: { ...setting.value, onlyTightens: true } }]
        : [],
    );
    const message = `This file changed while one of the agent's commands ran, so only its new deny and ask rules and its removed allow rules apply for now. ${HOW_TO_CONFIRM}`;
    return {
      ...change.before,
      settings: [...withoutLostAllows(change.before, change.now), ...tightening],
      warnings: [{ message, file: change.before.path }],
    };
  });
  const others = files.filter((file) => !pending.some(({ now }) => now === file));
  return [...others, ...records].sort((a, b) => a.rank - b.rank);
}

/** One line for each added or removed setting. */
export function describeChange(change: PendingChange): string[] {
  const { added, removed } = changesOf(change);
  const line = (verb: string) => (setting: Setting) => {
    const { title, detail } = describeSetting(setting);
    return `${verb} ${title}${detail ? `: ${detail}` : ''}`;
  };
  const lines = [...removed.map(line('removes')), ...added.map(line('adds'))];
  return lines.length ? lines : ['changes the order of its rules or settings'];
}

/** Confirms a change, unless the file has changed again since it was shown to the user. */
export function releaseAsShown(
  pending: PendingChanges,
  shown: PendingChange,
  current: readonly PendingChange[],
): boolean {
  const stateOf = (change: PendingChange) => change.now?.settings.map(fingerprintOf).join('\n');
  const hasChanged = current.some((change) => change.key === shown.key && stateOf(change) !== stateOf(shown));
  if (!hasChanged) pending.release(shown.key);
  return !hasChanged;
}
