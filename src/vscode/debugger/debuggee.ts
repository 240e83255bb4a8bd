import * as vscode from 'vscode';
import { messageOf, newId, ToolError, tailOf, within } from '../../engine/light';
import type { WantedBreakpoint } from './breakpoints';
import { folderOf } from './launch';
import { type AdapterMessage, type DebugWatch, type Pause, resumes } from './watch';

const ANSWER_MS = 10_000;
const BREAKPOINTS_MS = 2000;
const END_MS = 5000;
const LONGEST_OUTPUT = 4000;
/** A key of the launch configuration, by which Reins knows the session that it started. */
const MARK = '__reins';

/** The JavaScript debugger runs a program in a child of the session that was started. */
const topOf = (session: vscode.DebugSession): vscode.DebugSession =>
  session.parentSession ? topOf(session.parentSession) : session;

export async function request<Body>(session: vscode.DebugSession, command: string, args: object): Promise<Body> {
  const asked = Promise.resolve(session.customRequest(command, args)).then((body) => body ?? {});
  const body = await within(ANSWER_MS, asked).catch((error) => {
    throw new ToolError(`The debugger refused "${command}": ${messageOf(error)}`);
  });
  if (!body) throw new ToolError(`The debugger did not answer "${command}" within ${ANSWER_MS / 1000} s.`);
  return body;
}

/** One program under the debugger, with all the debug sessions that it has. */
export class Debuggee {
  /** The user started it, or has since stepped it. Reins then never ends it. */
  isUsers: boolean;
  /** Set once the program is gone, to the sentence that says how. */
  ending?: string;
  /** The pause that the model was last told of. */
  reported?: Pause;
  wanted: readonly WantedBreakpoint[] = [];
  private top?: vscode.DebugSession;
  private readonly mark = newId('debug');
  private output = '';
  private exitCode?: number;
  private endedBy?: 'program' | 'client';
  private isResuming = false;
  private isReleased = false;
  /** A program that is waiting pauses only when it next runs, which may be long after Reins asked. */
  private owesPause = false;
  private active?: vscode.DebugSession;
  private readonly uncaughtFilters = new Map<string, string>();
  private readonly requests = new Map<string, AdapterMessage>();
  private readonly placesById = new Map<string, string>();
  private readonly bound = new Set<string>();
  private readonly unsentFiles = new Set<string>();
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly watch: DebugWatch,
    joined?: Pause,
  ) {
    this.isUsers = joined !== undefined;
    this.top = joined && topOf(joined.session);
    this.active = joined?.session;
    this.reported = joined;
    this.listeners = vscode.Disposable.from(
      watch.onMessage(({ session, message }) => this.has(session) && this.take(session, message)),
      vscode.debug.onDidTerminateDebugSession((session) => {
        if (session.parentSession || !this.has(session)) return;
        const exit =
          this.exitCode === undefined ? '; the debugger gave no exit code' : ` with exit code ${this.exitCode}`;
        this.end(this.endedBy === 'client' ? 'The user ended the debug session.' : `The program ended${exit}.`);
      }),
    );
  }

  get pause(): Pause | undefined {
    return [...this.watch.pauses.values()].findLast(({ session }) => this.has(session));
  }

  get hasStarted(): boolean {
    return this.top !== undefined;
  }

  /** Does not wait: a failed launch leaves VS Code's promise open for as long as its error dialog is. */
  launch(configuration: vscode.DebugConfiguration, root: string): void {
    const marked = { internalConsoleOptions: 'neverOpen', ...configuration, [MARK]: this.mark };
    vscode.debug.startDebugging(folderOf(root), marked, { suppressSaveBeforeStart: true }).then(
      (started) => started || this.end('VS Code did not start the program. A task before it may have failed.'),
      (error) => this.end(`The program could not be started: ${messageOf(error)}`),
    );
  }

  async resume(command: string, { session, threadId }: Pause): Promise<void> {
    this.isResuming = true;
    try {
      await request(session, command, { threadId });
    } catch (error) {
      // An adapter may go away with its program, before it has answered.
      if (!(await this.until(() => this.ending, BREAKPOINTS_MS))) throw error;
    } finally {
      this.isResuming = false;
    }
  }

  /** Pauses a running program for as long as `look` takes. Undefined where it is waiting and runs no code. */
  async sample<Result>(look: (pause: Pause) => Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
    const { active } = this;
    if (!active || this.owesPause) return undefined;
    const { threads } = await request<{ threads?: { id: number }[] }>(active, 'threads', {});
    await request(active, 'pause', { threadId: threads?.[0]?.id });
    await this.until(() => this.pause ?? this.ending, BREAKPOINTS_MS, signal);
    const { pause } = this;
    this.owesPause = !pause;
    if (pause?.reason !== 'pause') return undefined;
    return look(pause).finally(() => this.resume('continue', pause));
  }

  /** Resolves once the adapter has the new breakpoints of these files. */
  async breakpointsSent(files: readonly string[], signal: AbortSignal): Promise<void> {
    for (const file of files) this.unsentFiles.add(file);
    const isSetting = () => [...this.requests.values()].some(({ command }) => command === 'setBreakpoints');
    await this.until(() => this.unsentFiles.size === 0 && !isSetting(), BREAKPOINTS_MS, signal);
    this.unsentFiles.clear();
  }

  /** Those that no adapter has confirmed. Of a session that Reins joined, earlier confirmations are not known. */
  unbound(): WantedBreakpoint[] {
    return this.wanted.filter(({ path, line }) => !this.bound.has(`${path}:${line}`));
  }

  takeOutput(): string {
    const { output } = this;
    this.output = '';
    return output.length > LONGEST_OUTPUT ? `[…]${tailOf(output, LONGEST_OUTPUT)}` : output;
  }

  async until(isMet: () => unknown, milliseconds: number, signal?: AbortSignal): Promise<boolean> {
    if (isMet()) return true;
    const { promise, resolve } = Promise.withResolvers<true>();
    const listener = this.changes.event(() => isMet() && resolve(true));
    return !!(await within(milliseconds, promise, signal).finally(() => listener.dispose()));
  }

  /** Ends the program unless it is the user's. One that has yet to start is ended when it does. */
  async release(): Promise<void> {
    this.isReleased = true;
    if (this.isUsers || this.ending) return void this.listeners.dispose();
    if (!this.top) return;
    void vscode.debug.stopDebugging(this.top).then(undefined, () => {});
    await this.until(() => this.ending, END_MS);
  }

  private has(session: vscode.DebugSession): boolean {
    const top = topOf(session);
    return top.id === this.top?.id || top.configuration[MARK] === this.mark;
  }

  private end(how: string): void {
    this.ending ??= how;
    this.listeners.dispose();
    this.changes.fire();
  }

  private take(session: vscode.DebugSession, message: AdapterMessage): void {
    const isFirst = !this.top;
    this.top = topOf(session);
    if (isFirst && this.isReleased) void this.release();
    if (message.type === 'request') this.takeRequest(session, message);
    else if (message.type === 'response') this.takeResponse(session, message);
    else this.takeEvent(session, message);
    this.changes.fire();
  }

  private takeRequest(session: vscode.DebugSession, message: AdapterMessage): void {
    const { command, seq, arguments: given } = message;
    if (resumes(message) && !this.isResuming) this.isUsers = true;
    if (command === 'launch' || command === 'attach') this.active = session;
    if (command === 'disconnect' || command === 'terminate') this.endedBy ??= 'client';
    if (command === 'setBreakpoints') this.requests.set(`${session.id} ${seq}`, message);
    const uncaught = this.uncaughtFilters.get(session.id);
    if (command !== 'setExceptionBreakpoints' || !uncaught) return;
    // No API ticks "Uncaught Exceptions", so VS Code's request is followed by one that adds it for this session.
    this.uncaughtFilters.delete(session.id);
    const filters = [...new Set([...(given?.filters ?? []), uncaught])];
    request(session, command, { ...given, filters }).catch(() => {});
  }

  private takeResponse(session: vscode.DebugSession, response: AdapterMessage): void {
    const { command, success, body, message } = response;
    const uncaught = body?.exceptionBreakpointFilters?.find(({ filter }) => /^(uncaught|unhandled)$/i.test(filter));
    if (command === 'initialize' && uncaught) this.uncaughtFilters.set(session.id, uncaught.filter);
    if ((command === 'launch' || command === 'attach') && !success && !session.parentSession)
      this.end(`The program could not be started: ${message ?? body?.error?.format}`);

    const key = `${session.id} ${response.request_seq}`;
    const { source, breakpoints = [] } = this.requests.get(key)?.arguments ?? {};
    if (!this.requests.delete(key) || !source?.path) return;
    const path = vscode.Uri.file(source.path).fsPath;
    if (session.id === (this.pause?.session ?? this.active)?.id) this.unsentFiles.delete(path);
    for (const [index, { line }] of breakpoints.entries()) {
      const { id, verified } = body?.breakpoints?.[index] ?? {};
      this.placesById.set(`${session.id} ${id}`, `${path}:${line}`);
      if (verified) this.bound.add(`${path}:${line}`);
    }
  }

  private takeEvent(session: vscode.DebugSession, { event, body }: AdapterMessage): void {
    if (event === 'output' && body?.category !== 'telemetry')
      this.output = tailOf(this.output + (body?.output ?? ''), LONGEST_OUTPUT + 1);
    if (event === 'exited') this.exitCode = body?.exitCode;
    if (event === 'exited' || event === 'terminated') this.endedBy ??= 'program';
    if (event === 'breakpoint' && body?.breakpoint?.verified)
      this.bound.add(this.placesById.get(`${session.id} ${body.breakpoint.id}`) ?? '');
    const pause = event === 'stopped' && this.pause;
    if (!pause) return;
    this.active = session;
    if (this.owesPause && pause.reason === 'pause') {
      this.watch.pauses.delete(session.id);
      this.resume('continue', pause).catch(() => {});
    }
    this.owesPause = false;
  }
}
