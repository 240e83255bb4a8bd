import { ToolError } from '../errors';
import { absolutePath, isInside, pathsOf, shownPath } from '../paths';
import type { Need } from '../permissions/need';
import type { ToolContext } from '../tools/tool';
import type { FileServices } from './file-services';
import { globMatcher } from './glob-pattern';
import type { SearchScope } from './search';

const SEARCH_SECONDS = 30;

export interface SearchRequest<Found> {
  /** As the model gave it. Without one, every folder of the workspace is searched. */
  path?: string;
  glob?: string;
  limit: number;
  find(scope: SearchScope): AsyncIterable<Found>;
  pathOf(found: Found): string;
}

export interface SearchOutcome<Found> {
  found: Found[];
  /** How many files the read rules kept out. */
  guarded: number;
  /** Says why there may be more. */
  notes: string[];
}

export function searchNeeds(name: string, subject: string, path: string | undefined): Need[] {
  return [{ kind: 'subject', name, subject }, ...(path ? [{ kind: 'place', path } as const] : [])];
}

/** Runs a search within its bounds, and keeps what fits the glob and may be read. */
export async function collect<Found>(
  request: SearchRequest<Found>,
  context: ToolContext,
  services: FileServices,
): Promise<SearchOutcome<Found>> {
  const { workspace, policy } = context;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(SEARCH_SECONDS * 1000)]);
  const fits = request.glob ? globMatcher(request.glob) : () => true;
  const readable = new Map<string, boolean>();
  const found: Found[] = [];
  const outcome = (...notes: string[]) => ({
    found,
    notes,
    guarded: [...readable.values()].filter((may) => !may).length,
  });

  for (const place of placesOf(request.path, context, services)) {
    for await (const one of request.find({ place, signal })) {
      const path = request.pathOf(one);
      const relative = path === place ? pathsOf(workspace.platform).basename(path) : path.slice(place.length);
      if (!fits(relative.replaceAll(pathsOf(workspace.platform).sep, '/').replace(/^\//, ''))) continue;
      if (!readable.has(path)) readable.set(path, policy.mayRead(path));
      if (!readable.get(path)) continue;
      if (found.length === request.limit)
        return outcome(`(Stopped at ${request.limit}; there are more. Narrow the search.)`);
      found.push(one);
    }
  }
  context.signal.throwIfAborted();
  return signal.aborted
    ? outcome(`(Stopped after ${SEARCH_SECONDS} s; there may be more. Narrow the search.)`)
    : outcome();
}

function placesOf(given: string | undefined, { workspace }: ToolContext, { disk }: FileServices): string[] {
  if (!given) {
    const isNested = (root: string) =>
      workspace.roots.some((other) => other !== root && isInside(root, other, workspace.platform));
    return workspace.roots.filter((root) => !isNested(root) && disk.info(root));
  }
  const place = absolutePath(given, workspace);
  const kind = disk.info(place)?.kind;
  if (kind === 'file' || kind === 'folder') return [place];
  const problem = kind ? 'is a pipe, socket or device' : 'does not exist';
  throw new ToolError(`${shownPath(place, workspace)} ${problem}. Give another path, or none to search the workspace.`);
}
