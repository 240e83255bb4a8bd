import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Image, JsonObject } from '../../protocol/entries';
import { headOf, oneLine } from '../text';
import type { Tool, ToolResult } from '../tools/tool';

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 4000;
/** In base64, about what providers accept. */
const LARGEST_IMAGE = 5_000_000;
/** Names of Reins's own that have the form SERVER_TOOL. */
const RESERVED = ['apply_patch', 'switch_agent', 'external_directory', 'doom_loop'];

export interface McpTool {
  server: string;
  name: string;
  description?: string;
  inputSchema: JsonObject;
  call(input: JsonObject, signal: AbortSignal): Promise<unknown>;
}

export function toolsOf(offered: readonly McpTool[]): Tool[] {
  const taken = new Set(RESERVED);
  return offered.map((tool) => {
    const full = `${tool.server}_${tool.name}`.replace(/[^\w-]/g, '_');
    const mark = () => createHash('sha256').update(`${tool.server}\0${tool.name}`).digest('hex').slice(0, 6);
    const name = full.length > LONGEST_NAME || taken.has(full) ? `${full.slice(0, LONGEST_NAME - 7)}_${mark()}` : full;
    taken.add(name);
    // Rules are written for the full name, even where the model knows the tool by a shorter one.
    return toolOf(tool, name, RESERVED.includes(full) ? name : full);
  });
}

function toolOf(tool: McpTool, name: string, permission: string): Tool {
  const { $schema: _, ...schema } = tool.inputSchema;
  const parameters = { ...schema, type: 'object', properties: schema.properties ?? {} };
  const description = headOf(tool.description || tool.name, LONGEST_DESCRIPTION);
  return {
    name,
    permission,
    parameters: () => parameters,
    describe: () => description,
    prepare: (input, { signal, model }) => ({
      title: oneLine(`${tool.server}: ${tool.name} ${Object.keys(input).length ? JSON.stringify(input) : ''}`, 120),
      needs: [{ kind: 'subject', name: permission, subject: '*' }],
      preview: () => ({ kind: 'text', text: JSON.stringify(input, null, 2) }),
      async run(running) {
        // A server may change files, config included, just as a command may.
        const ended = await running.commandStarts({ background: false });
        try {
          return resultOf(await tool.call(input, signal), model.takesImages);
        } finally {
          ended();
        }
      },
    }),
  };
}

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
    if (takesImages && data && data.length <= LARGEST_IMAGE && /^image\/(png|jpeg|gif|webp)$/.test(mimeType)) {
      images.push({ mediaType: mimeType, base64: data });
      return '[An image is attached.]';
    }
    return `[Left out: ${resource?.uri ?? (mimeType || type)}]`;
  });
  const hasText = result.content.some(({ type }) => type === 'text');
  if (!hasText && result.structuredContent !== undefined) lines.push(JSON.stringify(result.structuredContent));
  return { output: lines.join('\n'), images: images.length ? images : undefined, failed: result.isError };
}
