import * as vscode from 'vscode';
import type { RunContext, ToolResult } from '../../engine';
import { shownPath, ToolError } from '../../engine/light';
import type { Breakpoints, WantedBreakpoint } from './breakpoints';
import { Debuggee } from './debuggee';
import { describePause, evaluate, type PauseReport, type Reader } from './describe';
import type { DebugWatch, Pause } from './watch';

export interface DebugCall extends Reader {
  action: 'start' | 'continue' | 'next' | 'stepIn' | 'stepOut' | 'inspect' | 'evaluate' | 'stop';
  launch?: vscode.DebugConfiguration;
  breakpoints?: WantedBreakpoint[];
  expression?: string;
  waitMs: number;
  signal: AbortSignal;
}

/** Carries out one Reins session's `debugger` calls. */
export class DebugDriver {
  private debuggee?: Debuggee;
  private endTracking?: () => void;
  private restoreView?: () => Promise<void>;

  constructor(
    private readonly session: string,
    private readonly watch: DebugWatch,
    private readonly breakpoints: Breakpoints,
    /** Called at a launch. Its result is called once the model is done with a program that stayed its own. */
    private readonly rememberView: () => () => Promise<void>,
  ) {}

  /** Why a call other than `start` would fail, so that the user is not asked in vain. */
  get absence(): string | undefined {
    return this.debuggee ? undefined : 'No program is being debugged. Use start.';
  }

  join(pause: Pause, reader: Reader): Promise<PauseReport> {
    this.debuggee = new Debuggee(this.watch, pause);
    return describePause(pause, reader);
  }

  async run(call: DebugCall, running: RunContext): Promise<ToolResult> {
    if (call.action === 'inspect') return this.report(call, []);
    const ended = await running.commandStarts({ background: false });
    try {
      return await this.act(call);
    } finally {
      const { debuggee } = this;
      this.stopTracking();
      // A program that runs on between calls is like a job to undo.
      const runsOn = debuggee && !debuggee.ending && !debuggee.pause && !debuggee.isUsers;
      if (runsOn) this.endTracking = await running.commandStarts({ background: true });
      ended();
    }
  }

  /** A session of the user's stays joined, so that they can ask about it again. */
  async workEnds(): Promise<void> {
    if (!this.debuggee?.isUsers) return this.finish();
    this.debuggee.wanted = [];
    this.stopTracking();
    this.breakpoints.set(this.session, []);
  }

  async leave(): Promise<void> {
    const { debuggee } = this;
    if (!debuggee) return;
    this.debuggee = undefined;
    this.breakpoints.set(this.session, []);
    await debuggee.release();
    this.stopTracking();
  }

  private stopTracking(): void {
    this.endTracking?.();
    this.endTracking = undefined;
  }

  private async finish(): Promise<void> {
    const restoreView = this.debuggee?.isUsers ? undefined : this.restoreView;
    this.restoreView = undefined;
    await this.leave();
    await restoreView?.();
  }

  private current(): Debuggee {
    if (!this.debuggee) throw new ToolError(this.absence);
    return this.debuggee;
  }

  private async act(call: DebugCall): Promise<ToolResult> {
    const { action, launch, expression = '', signal } = call;
    if (launch) return this.start(launch, call);
    const debuggee = this.current();
    if (action === 'stop') {
      const ending = debuggee.isUsers ? "Left the debug session, which is the user's to end." : 'Stopped the program.';
      const output = debuggee.ending ?? ending;
      await this.finish();
      return { output: `${output} Your breakpoints are removed.` };
    }
    const { changed, notes } = this.setBreakpoints(call);
    await debuggee.breakpointsSent(changed, signal);
    const { pause } = debuggee;
    if (debuggee.ending) return this.report(call, notes);
    if (pause && pause !== debuggee.reported) {
      const cause = debuggee.isUsers ? 'The user has moved the program on' : 'The program has paused';
      return this.report(call, [...notes, `${cause} since your last result, so "${action}" was not done.`]);
    }
    if (!pause && action !== 'continue')
      throw new ToolError('The program is running. Use continue to wait for a pause.');
    if (pause && action === 'evaluate') return { output: await evaluate(expression, pause, call.folders) };
    if (pause) await debuggee.resume(action, pause);
    return this.waitAndReport(call, notes);
  }

  private async start(launch: vscode.DebugConfiguration, call: DebugCall): Promise<ToolResult> {
    const wanted = this.debuggee?.wanted;
    await this.leave();
    this.restoreView ??= this.rememberView();
    this.debuggee = new Debuggee(this.watch);
    const { notes } = this.setBreakpoints({ ...call, breakpoints: call.breakpoints ?? (wanted && [...wanted]) });
    const { debuggee } = this;
    const taskFailed = new AbortController();
    const listener = vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      if (!launch.preLaunchTask || !exitCode || debuggee.hasStarted) return;
      const failure = `The task "${execution.task.name}" failed with exit code ${exitCode}, so the program did not start.`;
      taskFailed.abort(new ToolError(`${failure} Run the task's command with bash to see why.`));
    });
    try {
      debuggee.launch(launch, call.folders.root);
      const signal = AbortSignal.any([call.signal, taskFailed.signal]);
      const result = await this.waitAndReport({ ...call, signal }, notes);
      // VS Code can report that the launch failed before it reports how the task ended.
      if (launch.preLaunchTask && !debuggee.hasStarted) await debuggee.until(() => false, 2000, signal);
      signal.throwIfAborted();
      return result;
    } finally {
      listener.dispose();
      if (taskFailed.signal.aborted) await this.leave();
    }
  }

  private setBreakpoints({ breakpoints, folders }: DebugCall): { changed: string[]; notes: string[] } {
    if (!breakpoints) return { changed: [], notes: [] };
    const { changed, taken } = this.breakpoints.set(this.session, breakpoints);
    this.current().wanted = breakpoints.filter((each) => !taken.includes(each));
    const notes = taken.map(
      ({ path, line }) =>
        `No breakpoint was set at ${shownPath(path, folders)}:${line}: the user has a different or disabled one there. Use another line.`,
    );
    return { changed, notes };
  }

  private async waitAndReport(call: DebugCall, notes: string[]): Promise<ToolResult> {
    const { waitMs, signal } = call;
    const debuggee = this.current();
    const hasStopped = () => debuggee.pause ?? debuggee.ending;
    if (await debuggee.until(hasStopped, waitMs, signal)) return this.report(call, notes);
    signal.throwIfAborted();
    if (!debuggee.hasStarted) {
      await this.leave();
      throw new ToolError(
        `The debugger did not start within ${waitMs / 1000} s. VS Code may be running a task or asking the user something.`,
      );
    }
    const sample = await debuggee.sample((pause) => describePause(pause, call), signal).catch(() => undefined);
    const result = await this.report(call, notes);
    if (hasStopped()) return result;
    const seen = sample ? `Reins paused it for a moment:\n${sample.text}` : 'It seems to be waiting for something.';
    return { output: `No pause within ${waitMs / 1000} s. ${seen}\n${result.output}` };
  }

  private async report(call: DebugCall, notes: string[]): Promise<ToolResult> {
    const debuggee = this.current();
    const { pause, ending } = debuggee;
    const { text, place } =
      pause && !ending
        ? await describePause(pause, call)
        : { text: ending ?? 'The program is running. Use continue to wait for a pause, or stop.', place: undefined };
    debuggee.reported = pause;
    const unbound = debuggee.unbound().map(({ path, line }) => `${shownPath(path, call.folders)}:${line}`);
    const why = 'The file was not loaded, has no source map, or has no code on that line.';
    const output = debuggee.takeOutput().trimEnd();
    const parts = [
      ...notes,
      text,
      pause?.reason === 'breakpoint' &&
        place &&
        !this.breakpoints.isAt(place) &&
        'No breakpoint was set on this line. The debugger moved one here from a line that has not run, or the code asks for a pause.',
      unbound.length > 0 &&
        `Breakpoints ${ending ? 'that never bound' : 'not bound so far'}: ${unbound.join(', ')}. ${why}`,
      output && `Output:\n${output}`,
    ];
    return { output: parts.filter(Boolean).join('\n'), display: place && { kind: 'file', ...place } };
  }
}
