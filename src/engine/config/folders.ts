import { createHash } from 'node:crypto';
import { cached, uniqueBy } from '../../core/base/collections';
import type { Check, ConfigSource, ConfigWarning } from '../../core/base/config';
import { quietly } from '../../core/base/errors';
import type { Workspace } from '../../core/base/workspace';
import { awaitsImport, consentId, describeSetting, needsConsent } from '../../core/config/consent';
import { FolderConfig, type Reading } from '../../core/config/folder-config';
import type { LayerOptions } from '../../core/config/layers';
import {
  changesOf,
  describeChange,
  type PendingChange,
  PendingChanges,
  releaseAsShown,
} from '../../core/config/pending-changes';
import type { Setting } from '../../core/config/setting';
import { sourceOver } from '../../core/config/source';
import { plainText } from '../../core/text/encoding';
import { nodeDisk } from '../../node/disk';
import { openPendingChangeStore } from '../../node/store/pending-change-store';
import { openWorkspace, userFolders } from '../../node/workspace';
import type { Grant } from '../../protocol/permissions';
import type { Host } from '../host';
import { Confirmations } from './confirmations';
import { settingsLayers } from './editor-settings';
import type { ProposedCheck } from './project-checks';
import type { SavedProvider } from './save-provider';

/** A setting that needs a person's consent, or, as `held`, a file that changed while the agent's command ran. */
export interface ReviewItem {
  id: string;
  state: 'held' | 'new' | 'declined' | 'confirmed';
  file: string;
  line?: number;
  title: string;
  details: string[];
}

/** `text` is the line that the problem is about. */
export type ConfigProblem = ConfigWarning & { severity: 'error' | 'warning'; text: string };

export type ConfigApi = Omit<ConfigFolders, 'sourceFor' | 'saveRules' | 'isNews'>;

/** The config of every open folder. All sessions share it, so that a new one cannot escape a pending change. */
export class ConfigFolders {
  /** True while Reins writes config itself, when its own change briefly looks like a pending one. */
  isWriting = false;
  private readonly folders = new Map<string, FolderConfig>();
  private readonly pending: PendingChanges;
  private readonly changesAsShown = new WeakMap<ReviewItem, PendingChange>();
  private readonly answers: Record<'confirmed' | 'declined', Confirmations>;
  private settings: LayerOptions['editor'];

  constructor(private readonly host: Host) {
    const { store } = userFolders(host.env);
    this.pending = new PendingChanges(openPendingChangeStore({ store }));
    this.answers = { confirmed: new Confirmations(store, 'confirmed'), declined: new Confirmations(store, 'declined') };
    this.answers.confirmed.refresh();
    this.editorChanged();
  }

  sourceFor(workspace: Pick<Workspace, 'root' | 'roots'>): ConfigSource {
    return sourceOver(workspace, this.pending, (root) => this.folder(root));
  }

  private folder(root: string): FolderConfig {
    const { host, answers } = this;
    const open = () =>
      new FolderConfig({
        workspace: openWorkspace(root, host.env),
        disk: nodeDisk,
        pending: this.pending,
        layers: () => ({ projectConfig: host.trustsProject(), editor: this.settings }),
        isConfirmed: (id) => answers.confirmed.has(id),
        trustsFolder: !host.editor,
        onRead: host.editor?.configChanged,
      });
    return cached(this.folders, root, open);
  }

  /** The errors and warnings of all open folders, as of the files on disk. */
  problems(): ConfigProblem[] {
    const problems = this.readings().flatMap(({ errors, config }): Omit<ConfigProblem, 'text'>[] => [
      ...errors.map(({ message, where }) => ({
        ...where,
        message: message.slice(where.file?.length).replace(/^[:\d]* /, ''),
        severity: 'error' as const,
      })),
      ...config.warnings.map((warning) => ({ ...warning, severity: 'warning' as const })),
    ]);
    return uniqueBy(problems, ({ file, line, message }) => `${file}:${line}:${message}`).map((problem) => {
      const lines = quietly(() => plainText(nodeDisk.read(problem.file ?? '')).split('\n'));
      return { ...problem, text: lines?.[(problem.line ?? 1) - 1] ?? '' };
    });
  }

  /**
   * The settings to review, answered or not. A setting of the user's is listed once, though it applies to every folder.
   */
  reviewItems(): ReviewItem[] {
    const readings = this.readings();
    this.answers.declined.refresh();
    const held = this.pendingChanges().map((change) => {
      const details = describeChange(change);
      const title = "Changed while the agent's command ran";
      const id = change.key + details.join();
      const item: ReviewItem = { id, state: 'held', file: change.before.path, title, details };
      this.changesAsShown.set(item, change);
      return item;
    });
    const settings = (state: ReviewItem['state']) =>
      readings
        .flatMap((reading) => (state === 'confirmed' ? reading.confirmed : reading.unconfirmed))
        .filter(({ id }) => state === 'confirmed' || this.answers.declined.has(id) === (state === 'declined'))
        .map(({ id, file, setting }): ReviewItem => {
          const { title, detail } = describeSetting(setting);
          return { id, state, file, line: setting.line, title, details: detail ? [detail] : [] };
        });
    return uniqueBy([...held, ...settings('new'), ...settings('declined'), ...settings('confirmed')], ({ id }) => id);
  }

  /**
   * A declined setting loses its confirmation and is not asked about again until it changes. Returns false if a file
   * with a pending change has changed again since it was shown.
   */
  confirm(accepted: readonly ReviewItem[], declined: readonly ReviewItem[] = []): boolean {
    const idsOf = (items: readonly ReviewItem[]) => items.flatMap(({ id, state }) => (state === 'held' ? [] : id));
    const pending = accepted.flatMap((item) => this.changesAsShown.get(item) ?? []);
    return this.accept(pending, idsOf(accepted), idsOf(declined));
  }

  private accept(pending: readonly PendingChange[], accepted: readonly string[], declined: readonly string[] = []) {
    const current = this.pendingChanges();
    const released = pending.filter((change) => releaseAsShown(this.pending, change, current));
    // The settings that a pending change adds were shown with it, so they are confirmed too.
    const added = released.flatMap((change) =>
      changesOf(change).added.flatMap((each) =>
        (this.host.editor && needsConsent(change.before, each)) || awaitsImport(change.before, each)
          ? consentId(change.before, each)
          : [],
      ),
    );
    this.answers.confirmed.change([...accepted, ...added], declined);
    this.answers.declined.change(declined, [...accepted, ...added]);
    this.invalidate();
    return released.length === pending.length;
  }

  /**
   * Runs Reins's own write to the user's config. The setting `own` applies at once, even while a command is running.
   */
  async writeOwn(own: Pick<Setting, 'key' | 'name'>, write: () => PromiseLike<unknown>): Promise<void> {
    const isOwn = ({ key, name }: Setting) => key === own.key && (own.name ?? name) === name;
    const touchingOwn = () =>
      this.pendingChanges().filter((change) => Object.values(changesOf(change)).flat().some(isOwn));
    // If a command has already changed the same setting in a file, the user must still review that file.
    const tampered = new Set(touchingOwn().map(({ key }) => key));
    this.isWriting = true;
    try {
      await write();
      this.editorChanged();
      for (const change of touchingOwn())
        if (change.before.layer === 'user' && !tampered.has(change.key)) this.pending.acceptOwn(change, isOwn);
    } finally {
      this.isWriting = false;
      this.invalidate();
      this.host.editor?.configChanged();
    }
  }

  /** Adds a server to the user's reins.json. */
  async saveProvider(server: SavedProvider): Promise<void> {
    const { saveProvider } = await import('./save-provider');
    const { configHome } = userFolders(this.host.env);
    await this.writeOwn({ key: 'provider', name: server.provider }, () => saveProvider(configHome, server));
  }

  /** The checks that the project's files suggest, beyond those in force. */
  async proposeChecks(root: string): Promise<ProposedCheck[]> {
    const { proposeChecks } = await import('./project-checks');
    return proposeChecks(root, this.folder(root).current().checks);
  }

  /** Writes checks that the user picked to the project's config, where they need no further confirmation. */
  async saveChecks(root: string, checks: readonly Check[]): Promise<string> {
    const { writeChecks } = await import('./project-checks');
    const isPicked = ({ key, name, value }: Setting) =>
      key === 'check' && checks.some((check) => check.name === name && check.command === value);
    this.isWriting = true;
    try {
      const file = await writeChecks(root, checks);
      const folder = this.folder(root);
      for (const change of folder.reading().pending) this.pending.acceptOwn(change, isPicked);
      const picked = folder.reading().unconfirmed.filter(({ setting }) => isPicked(setting));
      const ids = picked.map(({ id }) => id);
      this.accept([], ids);
      return file;
    } finally {
      this.isWriting = false;
      this.host.editor?.configChanged();
    }
  }

  async saveRules(root: string, grants: readonly Grant[]): Promise<void> {
    const { saveRules } = await import('./save-rules');
    for (const [folder, own] of Map.groupBy(grants, (grant) => grant.root ?? root)) {
      const { pending, ids } = saveRules(this.folder(folder), folder, own, this.host);
      this.accept(pending, ids);
    }
  }

  /** True the first time that it is asked about this text in this project. */
  isNews(root: string, text: string): boolean {
    const told = new Confirmations(userFolders(this.host.env).store, 'announced');
    const id = createHash('sha256').update(`${root}\0${text}`).digest('base64url');
    told.refresh();
    if (told.has(id)) return false;
    quietly(() => told.change([id], []));
    return true;
  }

  /** For a change of the editor's settings, trust or folders. */
  editorChanged(): void {
    this.settings = this.host.editor && settingsLayers(this.host.editor.settings());
    this.invalidate();
  }

  private readings(): Reading[] {
    if (this.answers.confirmed.refresh()) this.invalidate();
    return this.host.roots().map((root) => this.folder(root).reading());
  }

  private pendingChanges(): PendingChange[] {
    const pending = this.readings().flatMap((reading) => reading.pending);
    return uniqueBy(pending, ({ key }) => key);
  }

  private invalidate(): void {
    for (const folder of this.folders.values()) folder.invalidate();
  }
}
