import { createHash } from 'node:crypto';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { quietly } from '../../core/base/errors';
import type { Workspace } from '../../core/base/workspace';
import type { GrantStore } from '../../core/permissions/decision';
import type { Grant } from '../../protocol/permissions';
import { nodeDisk } from '../disk';
import { readPrivateJson, writePrivateJson } from './private-file';

const VERSION = 1;
const NONE: readonly Grant[] = [];

const keyOf = ({ name, pattern }: Grant) => `${name}\0${pattern}`;

/** Each folder has a file of its own, so its grants hold in whichever window or session it is open. */
export function openGrantStore(workspace: Pick<Workspace, 'root' | 'roots' | 'store'>): GrantStore {
  const stores = new Map<string, GrantStore>();
  function storeOf(root = workspace.root): GrantStore {
    const store = stores.get(root) ?? openFolderGrants(root, workspace.store);
    stores.set(root, store);
    return store;
  }
  return {
    list: () => [
      ...storeOf().list(),
      ...workspace.roots
        .filter((root) => root !== workspace.root)
        .flatMap((root) =>
          storeOf(root)
            .list()
            .map((grant) => ({ ...grant, root })),
        ),
    ],
    add(grants) {
      for (const [root, own] of Map.groupBy(grants, (grant) => grant.root)) storeOf(root).add(own);
    },
    revoke: (grant) => storeOf(grant.root).revoke(grant),
  };
}

/** Sees what another window or a run saved meanwhile, at the cost of one `stat` a call. */
function openFolderGrants(root: string, store: string): GrantStore {
  const id = createHash('sha256')
    .update(nodeDisk.realPath(root) ?? root)
    .digest('hex');
  const file = join(store, 'grants', `${id.slice(0, 32)}.json`);
  let known: { version: string; grants: readonly Grant[] | undefined } | undefined;

  function stored(): readonly Grant[] | undefined {
    const version = nodeDisk.info(file)?.version;
    if (version === undefined) return NONE;
    if (known?.version !== version) known = { version, grants: readGrants(file) };
    return known.grants;
  }

  function change(next: (grants: readonly Grant[]) => Grant[]): void {
    const before = stored();
    const grants = next(before ?? NONE).map(({ name, pattern }) => ({ name, pattern }));
    if (!before) quietly(() => renameSync(file, `${file}.unreadable`));
    writePrivateJson(file, VERSION, { root, grants });
  }

  return {
    // A file that cannot be understood grants nothing, which only means being asked again.
    list: () => stored() ?? NONE,
    add: (added) =>
      change((grants) => [...new Map([...grants, ...added].map((grant) => [keyOf(grant), grant])).values()]),
    revoke: (revoked) => change((grants) => grants.filter((grant) => keyOf(grant) !== keyOf(revoked))),
  };
}

function readGrants(file: string): Grant[] | undefined {
  const grants = readPrivateJson<{ grants: Grant[] }>(file, VERSION)?.grants;
  return Array.isArray(grants) && grants.every(isGrant) ? grants : undefined;
}

function isGrant(value: Partial<Grant> | null): boolean {
  return typeof value?.name === 'string' && typeof value.pattern === 'string';
}
