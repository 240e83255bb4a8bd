import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { dist } from '../../scripts/lib/paths.mjs';

function startUpSnapshot(): string {
  const blob = join(dist, `node-${process.version}-${statSync(process.execPath).size}.blob`);
  if (existsSync(blob)) return blob;
  mkdirSync(dist, { recursive: true });
  const draft = `${blob}.${process.pid}`;
  execFileSync(process.execPath, ['--snapshot-blob', draft, '--build-snapshot', devNull]);
  renameSync(draft, blob);
  return blob;
}

/** conda-forge builds Node without its start-up snapshot, which costs each of the tests' many processes 0.1 s. */
export const NODE_FLAGS = process.features.cached_builtins ? [] : [`--snapshot-blob=${startUpSnapshot()}`];

/** Each scratch project has a temporary folder of its own, where the cache would start empty every time. */
export const NODE_COMPILE_CACHE = join(dist, 'compile-cache');
