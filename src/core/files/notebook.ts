import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { ToolError } from '../base/errors';
import { indentOf, lineStartAt, linesOf, type Replacement, replaced, withLf } from '../text/lines';
import type { Content, TextFile } from './text-file';

interface Cell {
  start: number;
  source: string;
  node: Node;
}

/** A Jupyter notebook as the text of its cells. An edit rewrites one cell's source, and no other part of the JSON. */
export class Notebook implements Content {
  private constructor(
    private readonly file: TextFile,
    private readonly cells: readonly Cell[],
    readonly text: string,
  ) {}

  static parse(file: TextFile): Notebook | undefined {
    const errors: ParseError[] = [];
    const root = parseTree(file.text, errors, { disallowComments: true });
    const list = root && findNodeAtLocation(root, ['cells']);
    if (errors.length > 0 || list?.type !== 'array') return undefined;

    const cells: Cell[] = [];
    let text = '';
    for (const [index, cell] of (list.children ?? []).entries()) {
      const node = findNodeAtLocation(cell, ['source']);
      if (!node) return undefined;
      const source = withLf([getNodeValue(node)].flat().join(''));
      text += `--- cell ${index + 1} (${findNodeAtLocation(cell, ['cell_type'])?.value ?? 'code'}) ---\n`;
      cells.push({ start: text.length, source, node });
      text += `${source}\n`;
    }
    return new Notebook(file, cells, text);
  }

  get bytes(): Uint8Array {
    return this.file.bytes;
  }

  normalise(text: string): string {
    return withLf(text);
  }

  edited(replacements: readonly Replacement[]): Notebook {
    const byCell = Map.groupBy(replacements, (replacement) => this.cellOf(replacement));
    const inJson = [...byCell].map(([{ start, source, node }, own]) => {
      const moved = own.map((one) => ({ ...one, start: one.start - start, end: one.end - start }));
      const fresh = replaced(`${source}\n`, moved).replace(/\n$/, '');
      return { start: node.offset, end: node.offset + node.length, text: this.sourceJson(node, fresh) };
    });
    const notebook = Notebook.parse(this.file.edited(inJson));
    if (!notebook) throw new ToolError('The edit would damage the notebook. Change it with a script.');
    return notebook;
  }

  private cellOf({ start, end, text }: Replacement): Cell {
    const cell = this.cells.findLast((one) => one.start <= start);
    if (cell && end <= cell.start + cell.source.length + 1 && !/^--- cell \d+ \(/m.test(text)) return cell;
    throw new ToolError(
      'A notebook edit stays inside one cell, without its "--- cell" line. To add, remove or move cells, use a script.',
    );
  }

  /** Formats the JSON like the value that it replaces. */
  private sourceJson(node: Node, source: string): string {
    if (node.type === 'string') return JSON.stringify(source);
    const { text } = this.file;
    const items = linesOf(source).map((line) => JSON.stringify(line));
    const [first] = node.children ?? [];
    if (!first || items.length === 0 || !text.slice(node.offset, first.offset).includes('\n')) {
      return `[${items.join(', ')}]`;
    }
    const indentAt = (offset: number) => indentOf(text.slice(lineStartAt(text, offset), offset));
    return `[\n${items.map((item) => indentAt(first.offset) + item).join(',\n')}\n${indentAt(node.offset)}]`;
  }
}
