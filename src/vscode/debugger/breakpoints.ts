import * as vscode from 'vscode';
import { OWN_BREAKPOINTS } from './watch';

export interface WantedBreakpoint {
  path: string;
  /** From 1. */
  line: number;
  condition?: string;
}

const inFiles = (all: readonly vscode.Breakpoint[]) => all.filter((each) => each instanceof vscode.SourceBreakpoint);

const placeOf = ({ location, condition }: vscode.SourceBreakpoint): WantedBreakpoint => ({
  path: location.uri.fsPath,
  line: location.range.start.line + 1,
  condition,
});

const isOnLine = (one: WantedBreakpoint, other: WantedBreakpoint) => one.path === other.path && one.line === other.line;

/** Reins's breakpoints, which stand in one list with the user's. */
export class Breakpoints {
  private readonly bySession = new Map<string, vscode.SourceBreakpoint[]>();
  private leftovers: WantedBreakpoint[];
  readonly listener = vscode.debug.onDidChangeBreakpoints(({ added }) => this.removeLeftovers(added));

  constructor(private readonly memory: vscode.Memento) {
    this.leftovers = memory.get(OWN_BREAKPOINTS) ?? [];
    this.removeLeftovers(vscode.debug.breakpoints);
  }

  /**
   * Replaces a session's breakpoints. Gives the files whose breakpoints changed, and the lines on which someone else
   * has one that behaves differently. Those are left alone, since VS Code keeps one breakpoint a line.
   */
  set(session: string, wanted: readonly WantedBreakpoint[]): { changed: string[]; taken: WantedBreakpoint[] } {
    const own = this.bySession.get(session) ?? [];
    const others = inFiles(vscode.debug.breakpoints).filter(({ id }) => !own.some((each) => each.id === id));
    const otherAt = (place: WantedBreakpoint) => others.find((other) => isOnLine(placeOf(other), place));
    const isSame = (each: vscode.SourceBreakpoint, place: WantedBreakpoint) =>
      isOnLine(placeOf(each), place) && (each.condition || '') === (place.condition || '');
    const kept = own.filter((each) => wanted.some((place) => isSame(each, place)));
    const removed = own.filter((each) => !kept.includes(each));
    const added = wanted
      .filter((place) => !otherAt(place) && !kept.some((each) => isSame(each, place)))
      .map(({ path, line, condition }) => {
        const location = new vscode.Location(vscode.Uri.file(path), new vscode.Position(line - 1, 0));
        return new vscode.SourceBreakpoint(location, true, condition);
      });

    this.leftovers = [];
    this.bySession.set(session, [...kept, ...added]);
    if (removed.length > 0) vscode.debug.removeBreakpoints(removed);
    if (added.length > 0) vscode.debug.addBreakpoints(added);
    const all = [...this.bySession.values()].flat().map(placeOf);
    void this.memory.update(OWN_BREAKPOINTS, all.length > 0 ? all : undefined);
    const taken = wanted.filter((place) => {
      const other = otherAt(place);
      return other && (!other.enabled || other.logMessage || other.hitCondition || !isSame(other, place));
    });
    return { changed: [...removed, ...added].map((each) => placeOf(each).path), taken };
  }

  isAt(place: WantedBreakpoint): boolean {
    return inFiles(vscode.debug.breakpoints).some((each) => isOnLine(placeOf(each), place));
  }

  /** VS Code restores all breakpoints after a reload, and tells an extension of them once it first asks. */
  private removeLeftovers(restored: readonly vscode.Breakpoint[]): void {
    if (this.leftovers.length === 0 || restored.length === 0) return;
    const leftovers = this.leftovers.splice(0);
    vscode.debug.removeBreakpoints(
      inFiles(restored).filter((each) => leftovers.some((place) => isOnLine(placeOf(each), place))),
    );
    void this.memory.update(OWN_BREAKPOINTS, undefined);
  }
}
