import type { MCPClient } from '@ai-sdk/mcp';
import { objectOf } from '../../core/base/json';
import type { McpPrompt, McpResource } from '../../core/mcp/mcp';
import type { McpTool } from '../../core/mcp/tools';
import type { JsonObject } from '../../protocol/entries';

const MOST_PAGES = 50;
/** Prompts and resources are extras, for which the tools do not wait long. */
const EXTRAS_MS = 3000;

/** What one server offers. */
export interface McpOffers {
  /** Sorted by name. */
  tools: (Omit<McpTool, 'server' | 'call'> & { onlyReads: boolean })[];
  prompts: Omit<McpPrompt, 'server'>[];
  resources: Omit<McpResource, 'server'>[];
}

type PageRequest = { params?: { cursor: string }; options: { signal: AbortSignal } };

async function* pagesOf<Page extends { nextCursor?: string }>(
  list: (request: PageRequest) => Promise<Page>,
  signal: AbortSignal,
): AsyncGenerator<Page> {
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await list({ params: cursor ? { cursor } : undefined, options: { signal } });
    yield page;
    cursor = page.nextCursor;
    if (!cursor) return;
  }
}

export async function listOffers(client: MCPClient, signal: AbortSignal): Promise<McpOffers> {
  const { capabilities } = client.initializeResult;
  const offers: McpOffers = { tools: [], prompts: [], resources: [] };
  const soon = AbortSignal.any([signal, AbortSignal.timeout(EXTRAS_MS)]);
  async function tools(): Promise<void> {
    const byName = new Map<string, McpOffers['tools'][number]>();
    for await (const page of pagesOf((request) => client.listTools(request), signal)) {
      for (const { name, description, inputSchema, annotations } of page.tools) {
        const onlyReads = objectOf(annotations).readOnlyHint === true;
        const { instructions } = client;
        byName.set(name, { name, description, inputSchema: inputSchema as JsonObject, instructions, onlyReads });
      }
    }
    offers.tools = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  async function prompts(): Promise<void> {
    for await (const page of pagesOf((request) => client.listPrompts(request), soon))
      offers.prompts.push(...page.prompts);
  }
  async function resources(): Promise<void> {
    for await (const page of pagesOf((request) => client.listResources(request), soon))
      for (const { name, uri } of page.resources) offers.resources.push({ name, uri });
  }
  await Promise.all([
    capabilities.tools && tools(),
    Promise.allSettled([capabilities.prompts && prompts(), capabilities.resources && resources()]),
  ]);
  return offers;
}
