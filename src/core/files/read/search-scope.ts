import { ToolError } from '../../base/errors';
import { absolutePath, isInside, pathsOf, shownPath } from '../../base/paths';
import type { RequiredPermission } from '../../permissions/decision';
import type { ToolContext } from '../../tool-api/tool';
import type { FileServices } from '../file-services';
import { globListMatcher } from './glob-pattern';
import type { SearchScope } from './search';

const SEARCH_SECONDS = 30;
/** Past its limit a search goes on only to count, for at most this long and this many results. */
const COUNTING_MS = 1000;
const MOST_COUNTED = 10_000;

export interface SearchRequest<Found> {
  /** As the model gave it. Without one, every folder of the workspace is searched. */
  path?: string;
  glob?: string;
  limit: number;
  find(scope: SearchScope): AsyncIterable<Found>;
  pathOf(found: Found): string;
  /** What a result adds to the total; 1 by default. */
  countOf?(found: Found): number;
}

export interface SearchOutcome<Found> {
  /** The first `limit` results. */
  found: Found[];
  /** Results past the limit were left out. */
  isCut: boolean;
  /** Over all results and their files, those past the limit included. */
  total: number;
  files: number;
  /** The search was ended early, so the totals may be too low. */
  isPartial: boolean;
  /** How many files the read rules kept out. */
  guarded: number;
  /** Says what was not searched. */
  notes: string[];
}

export function searchNeeds(name: string, subject: string, path: string | undefined): RequiredPermission[] {
  return [{ kind: 'subject', name, subject }, ...(path ? [{ kind: 'place', path } as const] : [])];
}

/** Runs a search within its bounds, and keeps what fits the glob and may be read. */
export async function collect<Found>(
  request: SearchRequest<Found>,
  context: ToolContext,
  services: FileServices,
): Promise<SearchOutcome<Found>> {
  const deadline = AbortSignal.timeout(SEARCH_SECONDS * 1000);
  const counting = new AbortController();
  const signal = AbortSignal.any([context.signal, deadline, counting.signal]);
  const notes = new Set<string>();
  const onUnreadable = () => void notes.add('(Some files or folders could not be read, and were not searched.)');
  const readable = new Map<string, boolean>();
  const found: Found[] = [];
  let [results, total] = [0, 0];
  let timer: ReturnType<typeof setTimeout> | undefined;

  for await (const one of fitting(request, { signal, onUnreadable }, context, services)) {
    const path = request.pathOf(one);
    if (!readable.has(path)) readable.set(path, context.policy.mayRead(path));
    if (!readable.get(path)) continue;
    total += request.countOf?.(one) ?? 1;
    if (++results <= request.limit) found.push(one);
    else timer ??= setTimeout(() => counting.abort(), COUNTING_MS).unref();
    if (results === MOST_COUNTED) counting.abort();
    if (counting.signal.aborted) break;
  }
  clearTimeout(timer);
  context.signal.throwIfAborted();
  if (deadline.aborted) notes.add(`(Stopped after ${SEARCH_SECONDS} s; there may be more. Narrow the search.)`);
  const guarded = [...readable.values()].filter((may) => !may).length;
  const [isCut, isPartial] = [results > found.length, signal.aborted];
  return { found, isCut, total, files: readable.size - guarded, isPartial, guarded, notes: [...notes] };
}

/** The note for a search that found more than it shows. */
export function cutNote(shown: number, total: number, isPartial: boolean, unit: string): string {
  return `(Showing ${shown} of ${isPartial ? 'at least ' : ''}${total} ${unit}. Narrow the search.)`;
}

/** For a search that found nothing, where the folders in its glob may be why. */
export function relativeGlobNote(glob: string | undefined, path: string | undefined): string[] {
  return path && glob?.replace(/^\*\*\//, '').includes('/') ? [`(The glob is relative to path, ${path}.)`] : [];
}

async function* fitting<Found>(
  request: SearchRequest<Found>,
  scope: Omit<SearchScope, 'place'>,
  context: ToolContext,
  services: FileServices,
): AsyncGenerator<Found> {
  const { basename, dirname, sep } = pathsOf(context.workspace.platform);
  for (const place of placesOf(request.path, context, services)) {
    const folder = services.disk.info(place)?.kind === 'file' ? dirname(place) : place;
    const names = [folder, shownPath(folder, context.workspace)].map((name) => name.replaceAll(sep, '/'));
    const fits = globListMatcher(request.glob ?? '', names);
    for await (const one of request.find({ ...scope, place })) {
      const path = request.pathOf(one);
      const relative = path === place ? basename(path) : path.slice(place.length);
      if (fits(relative.replaceAll(sep, '/').replace(/^\//, ''))) yield one;
    }
  }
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
