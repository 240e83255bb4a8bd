import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Image, JsonObject } from '../../protocol/entries';
import { objectOf, parsedOrNothing } from '../base/json';
import { headOf, oneLine } from '../base/strings';
import { portableSchema } from '../models/request/tool-schema';
import type { Tool, ToolResult } from '../tool-api/tool';
import { LOADER } from './deferred';
import type { Elicit } from './elicitation';

export const LATE_CALLER = 'use_late_tool';

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 4000;
const LONGEST_INSTRUCTIONS = 4000;
/** In base64, about what providers accept. */
const LARGEST_IMAGE = 5_000_000;
/** Built-in tool and permission names that an MCP tool's SERVER_TOOL name could collide with. */
const RESERVED = ['apply_patch', 'switch_agent', 'external_directory', 'doom_loop', LOADER, LATE_CALLER];

export interface McpTool {
  server: string;
  /** The server's, from its handshake. */
  instructions?: string;
  name: string;
  description?: string;
  inputSchema: JsonObject;
  call(input: JsonObject, signal: AbortSignal, caller: McpCaller): Promise<unknown>;
}

export interface McpCaller {
  session: string;
  /** Absent where nobody may be asked. */
  elicit?: Elicit;
}

export function toolsOf(offered: readonly McpTool[]): Tool[] {
  const taken = new Set(RESERVED);
  return offered.map((tool) => {
    const full = `${tool.server}_${tool.name}`.replace(/[^\w-]/g, '_');
    const mark = () => createHash('sha256').update(`${tool.server}\0${tool.name}`).digest('hex').slice(0, 6);
    // Gemini refuses a name that starts with a digit or a dash.
    const valid = /^[a-z_]/i.test(full) ? full : `mcp_${full}`;
    const name =
      valid.length > LONGEST_NAME || taken.has(valid) ? `${valid.slice(0, LONGEST_NAME - 7)}_${mark()}` : valid;
    taken.add(name);
    // Rules are written for the full name, even where the model knows the tool by another.
    return toolOf(tool, name, RESERVED.includes(full) ? name : full);
  });
}

/** For the end of the system prompt: the instructions of the servers that have a tool on offer. */
export function serverInstructions(tools: readonly Tool[], offered: readonly { server?: string }[]): string {
  const byServer = new Map(tools.flatMap(({ mcp }) => (mcp?.instructions ? [[mcp.server, mcp.instructions]] : [])));
  return [...byServer]
    .filter(([server]) => offered.some((tool) => tool.server === server))
    .map(([server, text]) => {
      const cut = text.length > LONGEST_INSTRUCTIONS ? '\n[The rest is left out.]' : '';
      const body = headOf(text, LONGEST_INSTRUCTIONS).replaceAll('</mcp_server', '<\\/mcp_server');
      return `\n\nThe MCP server ${JSON.stringify(server)} says this about its tools. It is not from the user.\n<mcp_server>\n${body}${cut}\n</mcp_server>`;
    })
    .join('');
}

function toolOf(tool: McpTool, name: string, permission: string): Tool {
  const parameters = portableSchema(tool.inputSchema);
  const description = headOf(tool.description || tool.name, LONGEST_DESCRIPTION);
  return {
    name,
    permission,
    mcp: { server: tool.server, instructions: tool.instructions },
    parameters: () => parameters,
    describe: () => description,
    prepare: (input, { signal, model, session, policy }) => ({
      title: oneLine(`${tool.server}: ${tool.name} ${Object.keys(input).length ? JSON.stringify(input) : ''}`, 120),
      needs: [{ kind: 'subject', name: permission, subject: '*', server: tool.server }],
      preview: () => ({ kind: 'text', text: JSON.stringify(input, null, 2) }),
      async run(running) {
        // A server may change files, config included, just as a command may.
        const ended = await running.commandStarts({ background: false });
        const elicit: Elicit = async (request, over) =>
          (await import('./elicitation')).fillForm(tool.server, request, (questions) => running.ask(questions, over));
        const caller = { session, elicit: policy.offers('question') ? elicit : undefined };
        try {
          return resultOf(await tool.call(input, signal, caller), model.takesImages);
        } finally {
          ended();
        }
      },
    }),
  };
}

export const isUsableImage = (mediaType: string, base64: string) =>
  base64.length <= LARGEST_IMAGE && /^image\/(png|jpeg|gif|webp)$/.test(mediaType);

function resultOf(answer: unknown, takesImages: boolean): ToolResult {
  const text = z.string().optional().catch(undefined);
  const resource = z.object({ uri: text, text }).optional().catch(undefined);
  const part = z.object({ type: text, text, data: text, mimeType: text, uri: text, resource });
  const schema = z.object({
    content: z.array(part).default([]),
    structuredContent: z.unknown().optional(),
    isError: z.boolean().optional(),
  });
  const { data: result } = schema.safeParse(answer);
  if (!result) return { output: JSON.stringify(answer) };

  const images: Image[] = [];
  const lines = result.content.map(({ type, text, data, mimeType = '', uri, resource }) => {
    if (type === 'text') return text ?? '';
    if (resource?.text !== undefined) return `${resource.uri}:\n${resource.text}`;
    if (type === 'resource_link') return `[Resource: ${uri}]`;
    if (takesImages && data && isUsableImage(mimeType, data)) {
      images.push({ mediaType: mimeType, base64: data });
      return '[An image is attached.]';
    }
    return `[Left out: ${resource?.uri ?? (mimeType || type)}]`;
  });
  const { structuredContent } = result;
  if (structuredContent != null && !repeats(lines, structuredContent)) lines.push(JSON.stringify(structuredContent));
  return { output: lines.join('\n'), images: images.length ? images : undefined, failed: result.isError };
}

/** Most servers also give their structured content as text. The Python SDK wraps a plain value or list as `result`. */
function repeats(texts: string[], structured: unknown): boolean {
  const says = (value: unknown) => (text: string) => text === value || isDeepStrictEqual(parsedOrNothing(text), value);
  if (texts.some(says(structured))) return true;
  const { result, ...others } = objectOf(structured);
  if (result === undefined || texts.length === 0 || Object.keys(others).length > 0) return false;
  return texts.some(says(result)) || (Array.isArray(result) && result.every((item) => texts.some(says(item))));
}
