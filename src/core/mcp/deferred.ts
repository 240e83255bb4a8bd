import * as z from 'zod';
import type { Entry } from '../../protocol/entries';
import { ToolError } from '../base/errors';
import { textOf } from '../base/json';
import { oneLine } from '../base/strings';
import { tokensIn } from '../models/request/size';
import { defineTool, type Tool, type ToolContext } from '../tool-api/tool';

export const LOADER = 'load_tools';
export const DEFERRED =
  'The MCP servers have too many tools to send with each request, so the model gets their names and loads what it needs.';

/** OpenAI, Azure and Copilot take no more in one request. */
const MOST_TOOLS = 128;
const USUAL_WINDOW = 128_000;
/** For the list of names: about 3,000 tokens, since names split into more tokens than prose does. */
const LONGEST_LIST = 9000;
const MOST_MATCHES = 8;
const MOST_AT_ONCE = 20;
const LOADED_LINE = /^Loaded: (.*)/;

interface Offer {
  tool: Tool;
  description: string;
  tokens: number;
}

/**
 * The servers' tools as one request gets them. Where they are too many, the model is offered those that it has loaded
 * or called, and a tool that names the others. All of them can still be called, and each call passes the gate.
 */
export function withDeferredTools(
  tools: readonly Tool[],
  { context, history, ownTools }: { context: ToolContext; history: readonly Entry[]; ownTools: number },
): readonly Tool[] {
  const offers = tools.flatMap((tool): Offer | [] => {
    if (!context.policy.offers(tool.permission, tool.mcp?.server)) return [];
    const description = tool.describe(context) ?? '';
    return { tool, description, tokens: tokensIn([tool.name, description, tool.parameters(context)]) };
  });
  const window = context.model.contextLimit ?? USUAL_WINDOW;
  const room = { tools: MOST_TOOLS - ownTools, tokens: window / 10 };
  const [first] = offers;
  if (!first || fits(offers, room)) return tools;

  const byName = new Map(offers.map((offer) => [offer.tool.name, offer]));
  const loaded = latestThatFit(history, byName, { tools: room.tools - 1, tokens: window / 5 });
  const waiting = tools.filter((tool) => !loaded.includes(tool));
  return [
    loaderOf(offers, first.tool, Math.min(LONGEST_LIST, room.tokens * 3)),
    ...loaded,
    ...waiting.map((tool) => ({ ...tool, describe: () => undefined })),
  ];
}

const fits = (offers: Offer[], room: { tools: number; tokens: number }) =>
  offers.length <= room.tools && offers.reduce((sum, { tokens }) => sum + tokens, 0) <= room.tokens;

/** Read from the log, so that a session that is opened again has the same tools. The last ones asked for always stay. */
function latestThatFit(
  history: readonly Entry[],
  byName: Map<string, Offer>,
  room: Parameters<typeof fits>[1],
): Tool[] {
  const loads = new Set<string>();
  const uses = history.flatMap((entry): string[][] => {
    if (entry.type === 'result' && loads.has(entry.callId))
      return [LOADED_LINE.exec(entry.output)?.[1]?.split(', ') ?? []];
    const calls = entry.type === 'reply' ? entry.parts.filter((part) => part.type === 'call') : [];
    for (const { id, name } of calls) if (name === LOADER) loads.add(id);
    return calls.map(({ name }) => [name]);
  });
  const groups = uses
    .map((names) => names.flatMap((name) => byName.get(name) ?? []))
    .filter(({ length }) => length > 0);
  let kept = new Set<Offer>();
  for (const group of groups.toReversed()) {
    const more = new Set([...kept, ...group]);
    if (kept.size > 0 && !fits([...more], room)) break;
    kept = more;
  }
  // In the order of their first use, which using one again does not change.
  return [...new Set(groups.flat())].filter((offer) => kept.has(offer)).map(({ tool }) => tool);
}

/** It is on offer for as long as `sample` is, whatever the rules say of other names. */
function loaderOf(offers: Offer[], sample: Tool, longestList: number): Tool {
  const description = `Loads tools of MCP servers, which you can then call. Give their names, or a query to search their names and descriptions. A tool's name is its prefix followed by one of the endings listed.\n${listOf(offers, longestList)}`;
  return defineTool({
    name: LOADER,
    permission: sample.permission,
    schema: z.object({ names: z.array(z.string()).max(MOST_AT_ONCE).optional(), query: z.string().optional() }),
    describe: () => description,
    prepare({ names = [], query }) {
      const named = names.map((name) => offers.find(({ tool }) => tool.name === name) ?? onlyEndingIn(offers, name));
      const found = [...new Set([...named.flatMap((offer) => offer ?? []), ...matchesOf(offers, query)])];
      const unknown = names.filter((_, index) => !named[index]);
      const missing = unknown.length > 0 ? [`There is no tool ${unknown.join(', ')}.`] : [];
      if (found.length === 0)
        throw new ToolError([...missing, 'Nothing was loaded. Try a query in other words.'].join(' '));
      const list = found.map(({ tool }) => tool.name).join(', ');
      const lines = found.map(({ tool, description }) => `- ${tool.name}: ${oneLine(description, 150)}`);
      const output = [`Loaded: ${list}`, ...lines, ...missing].join('\n');
      return { title: oneLine(list, 120), needs: [], run: async () => ({ output }) };
    },
  });
}

function onlyEndingIn(offers: Offer[], ending: string): Offer | undefined {
  const [only, other] = offers.filter(({ tool }) => tool.name.endsWith(`_${ending}`));
  return other ? undefined : only;
}

function matchesOf(offers: Offer[], query: string | undefined): Offer[] {
  const words =
    textOf(query)
      ?.toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const texts = offers.map(({ tool, description }) => [tool.name.toLowerCase(), description.toLowerCase()]);
  // A word that few tools have says more than one that all have.
  const weights = words.map((word) => 1 / texts.filter((both) => both.some((text) => text.includes(word))).length);
  const scoreOf = ([name = '', description = '']: string[] = []) =>
    words.reduce((sum, word, index) => {
      const hits = 2 * Number(name.includes(word)) + Number(description.includes(word));
      return hits > 0 ? sum + hits * (weights[index] ?? 0) : sum;
    }, 0);
  return offers
    .map((offer, index) => ({ offer, score: scoreOf(texts[index]) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_MATCHES)
    .map(({ offer }) => offer);
}

/** One line a server. The small servers go first, and leave what they do not need to the large ones. */
function listOf(offers: Offer[], longest: number): string {
  const prefixOf = ({ tool: { name, mcp } }: Offer) => (name.startsWith(`${mcp?.server}_`) ? `${mcp?.server}_` : '');
  const groups = [...Map.groupBy(offers, prefixOf)].sort(([, a], [, b]) => a.length - b.length);
  let room = longest;
  const lines = groups.map(([prefix, own], index) => {
    const all = own.map(({ tool }) => tool.name.slice(prefix.length)).join(' ');
    const share = room / (groups.length - index);
    const shown = all.length <= share ? all : all.slice(0, Math.max(0, all.lastIndexOf(' ', share)));
    const left = own.length - (shown ? shown.split(' ').length : 0);
    room -= shown.length;
    return `${prefix || '(no prefix)'}: ${shown}${left > 0 ? ` (and ${left} more, which a query finds)` : ''}`;
  });
  return lines.join('\n');
}
