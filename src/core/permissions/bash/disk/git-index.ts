import { createHash } from 'node:crypto';
import { cached } from '../../../base/collections';
import { quietly } from '../../../base/errors';
import { pathsOf, shownPath } from '../../../base/paths';
import type { RuleEvaluator } from '../../evaluator';
import { childOf, type Location } from '../../path-rules';
import { bytesOf, gitFoldersOf, repositoryAround, textOf } from './git-files';

/** The hash of each tracked file, by its path from the repository's top. */
type Index = Map<string, string>;

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const EXTENDED_FLAG = 0x4000;

/** Reads versions 2 to 4 of git's index. Undefined for a split or sparse one, which keeps some names elsewhere. */
function parseIndex(bytes: Buffer, hashBytes: number): Index | undefined {
  const index: Index = new Map();
  const isCompressed = bytes.readUInt32BE(4) === 4;
  let at = HEADER_BYTES;
  let name = Buffer.alloc(0);
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + STAT_BYTES + hashBytes;
    const hash = bytes.toString('hex', at + STAT_BYTES, flagsAt);
    let nameAt = flagsAt + (bytes.readUInt16BE(flagsAt) & EXTENDED_FLAG ? 4 : 2);
    // Version 4 says how many bytes to drop from the previous name, in groups of seven bits.
    let dropped = isCompressed ? bytes.readUInt8(nameAt) & 0x7f : name.length;
    while (isCompressed && bytes.readUInt8(nameAt++) & 0x80)
      dropped = ((dropped + 1) << 7) | (bytes.readUInt8(nameAt) & 0x7f);
    const end = bytes.indexOf(0, nameAt);
    name = Buffer.concat([name.subarray(0, name.length - dropped), bytes.subarray(nameAt, end)]);
    if (end < 0 || name.length === 0 || name.at(-1) === 0x2f) return undefined;
    index.set(name.toString(), hash);
    at = isCompressed ? end + 1 : at + ((end - at + 8) & ~7);
  }
  for (; at + 8 <= bytes.length - hashBytes; at += 8 + bytes.readUInt32BE(at + 4)) {
    if (bytes.toString('latin1', at, at + 4) === 'link') return undefined;
  }
  return index;
}

/** Each index is parsed once per tool call. */
const indexes = new WeakMap<RuleEvaluator, Map<string, Index | undefined>>();

function indexAround(folder: string, evaluator: RuleEvaluator): { top: string; index: Index } | undefined {
  const { workspace, disk } = evaluator;
  const top = repositoryAround(folder, workspace, disk);
  if (top === undefined) return undefined;
  const known = cached(indexes, evaluator, () => new Map());
  const index = cached(known, top, () => {
    const { own, shared } = gitFoldersOf(top, workspace, disk);
    const bytes = bytesOf(`${own}/index`, disk);
    const hashBytes = /objectformat\s*=\s*sha256/i.test(textOf(`${shared}/config`, disk) ?? '') ? 32 : 20;
    return bytes && quietly(() => parseIndex(bytes, hashBytes));
  });
  return index && { top, index };
}

const LARGEST_HASHED_FILE = 16 << 20;

/** Whether the file on disk differs from the index. Says yes where it cannot tell. */
export function hasUnstagedChange(file: string, evaluator: RuleEvaluator): boolean {
  const { platform } = evaluator.workspace;
  const found = indexAround(pathsOf(platform).dirname(file), evaluator);
  const hash = found?.index.get(shownPath(file, { root: found.top, platform }));
  const isSmall = (evaluator.disk.info(file)?.size ?? 0) <= LARGEST_HASHED_FILE;
  const bytes = hash && isSmall ? bytesOf(file, evaluator.disk) : undefined;
  if (!hash || !bytes) return true;
  const blob = createHash(hash.length === 64 ? 'sha256' : 'sha1').update(`blob ${bytes.length}\0`);
  return blob.update(bytes).digest('hex') !== hash;
}

/** The tracked files below a folder, deleted ones included. Undefined where the index cannot be read. */
export function trackedBelow(folder: Location, evaluator: RuleEvaluator): Location[] | undefined {
  const { workspace } = evaluator;
  const found = indexAround(folder.absolute, evaluator);
  if (!found) return undefined;
  const inner = shownPath(folder.absolute, { root: found.top, platform: workspace.platform });
  const start = inner === '.' ? '' : `${inner}/`;
  return [...found.index.keys()]
    .filter((name) => name.startsWith(start))
    .map((name) => childOf(folder, name.slice(start.length), workspace));
}
