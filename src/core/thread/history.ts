import type { Entry, ToolCall, Unstamped } from '../../protocol/entries';
import { newId } from '../base/ids';
import type { Secrets } from '../base/secrets';
import { entriesSentWhole } from '../models/request/conversation';
import { LogProjection } from './log-projection';
import type { SessionLog } from './store';

const OUTLASTS_REWIND: ReadonlySet<Entry['type']> = new Set(['choices', 'grants', 'title']);

export class SessionHistory {
  entries: Entry[] = [];
  projection = new LogProjection();
  private threads = new Map<string, Entry[]>();
  private readonly callIds = new Set<string>();
  private readonly openCalls = new Map<string, { call: ToolCall; thread?: string }>();
  private readonly unwritten: Entry[] = [];
  private isHeld = false;

  constructor(
    private readonly log: SessionLog,
    private readonly secrets: Secrets,
    private readonly onEntry: (entry: Entry) => void,
  ) {
    for (const entry of log.entries) this.absorb(entry);
  }

  /** One conversation, as an array that goes on growing. The main one is named by the empty string. */
  thread(id: string): Entry[] {
    let entries = this.threads.get(id);
    if (!entries) {
      entries = [];
      this.threads.set(id, entries);
    }
    return entries;
  }

  /** An entry that cannot be written is kept and tried again with the next; the error is still thrown. */
  append(body: Unstamped, thread = '', id = newId('ent')): void {
    const entry: Entry = this.secrets.redactAll({ ...body, id, time: Date.now(), ...(thread && { thread }) });
    this.unwritten.push(entry);
    this.absorb(entry);
    try {
      for (let next = this.unwritten[0]; next; next = this.unwritten[0]) {
        this.log.append(next);
        this.unwritten.shift();
      }
    } finally {
      this.onEntry(entry);
    }
  }

  /** Keeps the id that the provider gave unless it is empty or taken. */
  claimCallId(given: string): string {
    const id = given && !this.callIds.has(given) ? given : newId('call');
    this.callIds.add(id);
    return id;
  }

  /** Becomes the only writer, catches up with other processes, and closes what a dead writer left open. */
  acquire(): void {
    try {
      for (const entry of this.log.acquire()) {
        this.absorb(entry);
        this.onEntry(entry);
      }
      this.log.load(entriesSentWhole(this.thread('')));
      const { turn, turnIsOpen } = this.projection;
      this.closeOpenCalls();
      if (turn && turnIsOpen) this.append({ type: 'turn-end', turn, outcome: 'stopped' });
      this.isHeld = true;
    } catch (error) {
      this.release();
      throw error;
    }
  }

  release(): void {
    this.isHeld = false;
    this.log.release();
  }

  /**
   * Appends at any time. Between turns the log is held only for the write, so that others can use it.
   * An entry that builds on earlier ones is given as a function, which runs once other processes' entries are in.
   */
  record(body: Unstamped | (() => Unstamped)): void {
    const wasHeld = this.isHeld;
    if (!wasHeld) this.acquire();
    try {
      this.append(typeof body === 'function' ? body() : body);
    } finally {
      if (!wasHeld) this.release();
    }
  }

  closeAbandonedTurn(): void {
    if (!this.projection.turnIsOpen) return;
    const wasHeld = this.isHeld;
    try {
      this.acquire();
      if (!wasHeld) this.release();
    } catch {
      // Its writer is alive or the store is read-only. The session can still be read; the next write says why it fails.
    }
  }

  closeOpenCalls(): void {
    for (const { call, thread } of [...this.openCalls.values()].reverse()) {
      const output =
        'Reins stopped before this call finished. It may have run in part or not at all; check before you repeat it.';
      this.append(
        { type: 'result', callId: call.id, status: 'interrupted', title: call.name, output, started: Date.now() },
        thread,
      );
    }
  }

  private absorb(entry: Entry): void {
    if (entry.type === 'rewind') {
      this.rewind(entry.to);
      return;
    }
    this.entries.push(entry);
    this.thread(entry.thread ?? '').push(entry);
    this.projection.absorb(entry);
    if (entry.type === 'result') this.openCalls.delete(entry.callId);
    for (const part of entry.type === 'reply' ? entry.parts : []) {
      if (part.type !== 'call') continue;
      this.callIds.add(part.id);
      this.openCalls.set(part.id, { call: part, thread: entry.thread });
    }
  }

  private rewind(to: string): void {
    const cut = this.entries.findIndex(({ id }) => id === to);
    if (cut < 0) return;
    const kept = this.entries.filter((entry, index) => index < cut || OUTLASTS_REWIND.has(entry.type));
    const spent = this.projection.usage;
    [this.entries, this.projection, this.threads] = [[], new LogProjection(), new Map()];
    this.openCalls.clear();
    for (const entry of kept) this.absorb(entry);
    this.projection.usage = spent;
  }
}
