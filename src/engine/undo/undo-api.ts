import { counted } from '../../core/base/strings';
import type { UndoCommands, UndoRequest } from '../../core/undo/commands';
import { MissingRecord } from '../../core/undo/errors';
import { SNAPSHOT_LOST, type Uncovered } from '../../core/undo/ledger/change';
import type { Direction } from '../../core/undo/ledger/records';
import type { ConflictRegion } from '../../core/undo/merge/merge';
import type { Applied, Plan } from '../../core/undo/plan';
import { isFolderStep, kindOf, type StepKind, stepsToShow, trashNotice } from '../../core/undo/report';
import type { ReviewScope } from '../../core/undo/undo';
import { ChangeLog, lastChangingTurn } from './change-log';
import { type Comparison, changesOf, conflictsOf, previewOf } from './comparisons';

/** `name` is the path as a person is shown it. */
export type FileNote = Uncovered & { name: string };

/** What an undo or redo would do, or what it did. */
export interface UndoReport {
  direction: Direction;
  /** The first turn that it concerns. */
  turn?: string;
  steps: { name: string; kind: StepKind }[];
  /** A count such as "3 files". */
  amount: string;
  /** These files are left as they are. */
  conflicts: (FileNote & { regions: ConflictRegion[] })[];
  /** Changes that may not be the agent's, and are left unless the request names them. */
  doubtful: FileNote[];
  /** Files that no longer hold the agent's change. */
  absent: FileNote[];
  uncovered: FileNote[];
  /** The names of the files in which changes stay because the user kept them. */
  kept: string[];
  /** Some files are uncovered because their snapshots are gone from the store. */
  lostSnapshots: boolean;
  /** A killed process had begun the same request. It has now been finished, so this is a result and not a preview. */
  resumed: boolean;
  rewound?: boolean;
  /** Says where the files that commands had written were copied before the undo. */
  trashNotice?: string;
}

/**
 * Keep, undo, rewind and redo. Hosts get reports and pass them back; the plans and file contents stay in the engine.
 */
export class UndoApi {
  readonly log: ChangeLog;
  private readonly sources = new WeakMap<object, Applied & { plan?: Plan }>();

  constructor(private readonly commands: UndoCommands) {
    this.log = new ChangeLog(commands.ledgers);
  }

  keep = (scope: ReviewScope) => this.commands.keep(scope);
  standing = () => this.commands.standing();
  /** Call it when a buffer has been saved or its text discarded. */
  followBuffers = () => this.commands.followBuffers();

  /** Undefined where there is nothing to work on. */
  async preview(request: UndoRequest): Promise<UndoReport | undefined> {
    const plan = await this.commands.preview(request);
    if (!plan || 'done' in plan) return plan && this.report(plan.direction, plan);
    return this.report(plan.selection.direction, { done: plan.steps, conflicts: plan.conflicts }, plan);
  }

  /** `rewind` also takes the conversation back to before that message, with conflicts only if `despiteConflicts`. */
  async apply(preview: UndoReport, rewind?: { to: string; despiteConflicts?: boolean }): Promise<UndoReport> {
    const plan = this.planOf(preview);
    const applied = await this.commands.apply(plan, rewind);
    return Object.assign(this.report(preview.direction, applied, plan), { rewound: applied.rewound });
  }

  /** Marks as skipped what a report could not undo, or a whole request whose snapshots are missing. */
  skip(given: UndoReport | UndoRequest): Promise<void> {
    return this.commands.skip('direction' in given ? this.planOf(given) : given);
  }

  /** Both sides of each step or conflict of a report. */
  compare(report: UndoReport, part: 'steps' | 'conflicts'): Promise<Comparison[]> {
    const { done = [], conflicts = [] } = this.sources.get(report) ?? {};
    return part === 'steps' ? previewOf(this.commands.ledgers, done) : conflictsOf(this.commands.ledgers, conflicts);
  }

  /** What one turn changed, by default the last that changed anything. Undefined where there is none. */
  async changes(id?: string, path?: string) {
    const history = this.commands.ledgers.history();
    const turn = id ? history.turns.find((each) => each.id === id) : lastChangingTurn(history);
    if (!turn && id) throw new MissingRecord();
    if (!turn) return undefined;
    const changes = turn.changes.filter((change) => !path || [change.path, change.firstPath].includes(path));
    const files = await changesOf(this.commands.ledgers, { ...turn, changes });
    return { session: turn.session, turn: turn.id, files };
  }

  private planOf(report: UndoReport): Plan {
    const plan = this.sources.get(report)?.plan;
    if (!plan) throw new Error('this report did not come from a preview');
    return plan;
  }

  private report(direction: Direction, { done, conflicts, trash }: Applied, plan?: Plan): UndoReport {
    const { shown } = this.commands;
    const note = ({ path, reason }: Uncovered) => ({ path, name: shown(path), reason });
    const steps = stepsToShow(done).map((step) => ({ name: shown(step.path), kind: kindOf(step) }));
    const files = new Set(done.filter((step) => !isFolderStep(step)).map(({ path }) => path));
    const { doubtful = [], absent = [], uncovered = [], kept = [] } = plan ?? {};
    const report = {
      direction,
      turn: plan?.selection.turns[0]?.id,
      steps,
      amount: files.size > 0 ? counted(files.size, 'file') : counted(steps.length, 'folder'),
      conflicts: conflicts.map((conflict) => ({ ...note(conflict), regions: conflict.regions })),
      doubtful: doubtful.map(note),
      absent: absent.map(note),
      uncovered: uncovered.map(note),
      kept: kept.map(shown),
      lostSnapshots: uncovered.some(({ reason }) => reason === SNAPSHOT_LOST),
      resumed: !plan,
      trashNotice: trash && trashNotice(trash),
    };
    this.sources.set(report, { done, conflicts, plan });
    return report;
  }
}
