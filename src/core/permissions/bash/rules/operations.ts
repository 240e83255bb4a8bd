import { absolutePath, pathsOf } from '../../../base/paths';
import type { Judged, RuleEvaluator } from '../../evaluator';
import { judgePath } from '../../judge-path';
import type { Command } from '../analysis';
import type { FileOperation } from '../effects';

/** Beyond this many paths in one line, its commands ask. */
const MAX_PATHS = 2000;

/** Follows a line's `mkdir`, `touch`, `cp` and `mv` in order, to tell which paths each one changes. */
export class FileOperations {
  private readonly made = new Map<string, 'file' | 'folder'>();
  private readonly paths: ReturnType<typeof pathsOf>;

  constructor(private readonly evaluator: RuleEvaluator) {
    this.paths = pathsOf(evaluator.workspace.platform);
  }

  /** The `edit` verdicts on all that the command changes. Undefined where it would replace a file, or that is unclear. */
  editsOf({ operation, folder, host, incidental }: Command): Judged[] | undefined {
    if (!operation || folder === undefined || host !== undefined || incidental) return undefined;
    if (this.made.size + operation.paths.length > MAX_PATHS) return undefined;
    // After a link, `..` leads elsewhere than the text says.
    if (operation.paths.some((path) => /[^./]\/+\.\.(\/|$)|^~/.test(path))) return undefined;
    return this.changedBy(operation, folder)?.flatMap((path) => judgePath('edit', path, this.evaluator));
  }

  private changedBy({ verb, paths: given }: FileOperation, folder: string): string[] | undefined {
    const paths = given.map((path) => absolutePath(path, this.evaluator.workspace, folder));
    if (verb === 'mkdir' || verb === 'touch') {
      for (const path of paths) this.make(path, verb === 'mkdir' ? 'folder' : 'file');
      // Judge a placeholder inside the folder, so that a rule for `docs/*` covers `mkdir docs`.
      return verb === 'mkdir' ? paths.map((path) => this.paths.join(path, '…')) : paths;
    }
    const target = paths.pop() ?? '';
    const intoFolder = this.kindOf(target) === 'folder';
    const changed: string[] = [];
    for (const [index, source] of paths.entries()) {
      const destination = intoFolder ? this.paths.join(target, this.paths.basename(given[index] ?? '')) : target;
      const entries = this.entriesOf(source);
      if (!entries || this.kindOf(destination) || this.evaluator.disk.linkTarget(destination)) return undefined;
      for (const { below, kind } of entries) {
        this.make(destination + below, kind);
        const inside = kind === 'folder' ? `${below}${this.paths.sep}…` : below;
        changed.push(destination + inside, ...(verb === 'mv' ? [source + inside] : []));
      }
    }
    return changed.length > 0 ? changed : undefined;
  }

  /** The source and all below it. Undefined where it holds a link or too much, or where the line itself made it. */
  private entriesOf(source: string): { below: string; kind: 'file' | 'folder' }[] | undefined {
    const { disk } = this.evaluator;
    const kind = disk.info(source)?.kind;
    if ((kind !== 'file' && kind !== 'folder') || disk.linkTarget(source)) return undefined;
    const entries = [{ below: '', kind }];
    for (const { below } of entries) {
      for (const entry of disk.list(source + below)) {
        if ((entry.kind !== 'file' && entry.kind !== 'folder') || entries.length > MAX_PATHS) return undefined;
        entries.push({ below: below + this.paths.sep + entry.name, kind: entry.kind });
      }
    }
    return entries;
  }

  private kindOf(path: string) {
    return this.evaluator.disk.info(path)?.kind ?? this.made.get(path);
  }

  private make(path: string, kind: 'file' | 'folder'): void {
    const parent = this.paths.dirname(path);
    if (this.kindOf(path) || parent === path) return;
    this.made.set(path, kind);
    this.make(parent, 'folder');
  }
}
