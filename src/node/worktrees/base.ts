import { constants, lstatSync, mkdirSync, readFileSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quietly, ReinsError } from '../../core/base/errors';
import { newId } from '../../core/base/ids';
import type { PathContent } from '../../core/undo/ledger/change';
import type { UndoStore } from '../../core/undo/ledger/store';
import { readPrivateJson, writePrivateJson } from '../store/private-file';
import { hashOf, PRIVATE_FOLDER, writeOrRemove } from '../undo/folders';

const VERSION = 1;

/** With neither `content` nor `target`, the file does not exist. */
export interface BaseFile {
  /** From the top of the work tree, with `/`. */
  name: string;
  content?: string;
  mode?: number;
  target?: string;
  /** While the worktree's file has this stamp, it need not be read. */
  stamp?: string;
  /** The path that a transfer wrote to. The entry counts only while that change stands in the ledger. */
  written?: string;
}

interface Layer {
  files: BaseFile[];
  session?: string;
  turn?: string;
}

export function stampOf(path: string): string | undefined {
  const stats = quietly(() => lstatSync(path, { bigint: true }));
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
}

/**
 * The version of each file that the project and the worktree last had in common, where that is not the one in the
 * starting commit. The first layer is the user's uncommitted work, and each transfer adds one.
 */
export class MergeBase {
  private readonly file: string;
  private readonly contents: string;

  constructor(folder: string) {
    this.file = join(folder, 'base.json');
    this.contents = join(folder, 'contents');
  }

  layers(): Layer[] {
    const layers = readPrivateJson<{ layers: Layer[] }>(this.file, VERSION)?.layers;
    if (layers) return layers;
    const message = `${this.file} cannot be read, so Reins cannot tell what is new in the worktree. Its files are untouched.`;
    throw new ReinsError('store', message);
  }

  begin(files: BaseFile[]): void {
    writePrivateJson(this.file, VERSION, { layers: [{ files }] });
  }

  add(layer: Layer): void {
    writePrivateJson(this.file, VERSION, { layers: [...this.layers(), layer] });
  }

  /** A file whose transfer was undone as a whole, or never written, falls back to the layer below. */
  files(store: UndoStore): Map<string, BaseFile> {
    const standing = this.layers().flatMap(({ files, session, turn }) => {
      const turns = session ? store.ledger(session).history().turns : [];
      const changes = turns.find(({ id }) => id === turn)?.changes.filter(({ state }) => state !== 'undone') ?? [];
      const paths = new Set(changes.map(({ firstPath, path }) => firstPath ?? path));
      return files.filter(({ written }) => !written || paths.has(written));
    });
    return new Map(standing.map((file) => [file.name, file]));
  }

  itemOf({ content, mode, target }: BaseFile): PathContent | undefined {
    if (content) return { kind: 'file', bytes: readFileSync(join(this.contents, content)), mode };
    return target === undefined ? undefined : { kind: 'link', target };
  }

  save(name: string, item: PathContent | undefined): BaseFile {
    if (item?.kind !== 'file') return { name, target: item?.kind === 'link' ? item.target : undefined };
    const content = hashOf(item.bytes);
    mkdirSync(this.contents, PRIVATE_FOLDER);
    writeOrRemove(join(this.contents, content), item.bytes);
    return { name, content, mode: item.mode };
  }

  /** Copies by way of the store, so that both copies agree even if the user saves the file meanwhile. */
  async copy(from: string, to: string): Promise<string> {
    const content = newId('file');
    mkdirSync(this.contents, PRIVATE_FOLDER);
    await copyFile(from, join(this.contents, content), constants.COPYFILE_FICLONE);
    await copyFile(join(this.contents, content), to, constants.COPYFILE_FICLONE);
    return content;
  }
}
