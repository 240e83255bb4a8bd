// What a person brings into a message from a server: a prompt as a slash command, a resource as a mention.
import { fileURLToPath } from 'node:url';
import type { Attachment, JsonObject } from '../../protocol/entries';
import type { Described } from '../../protocol/view';
import { messageOf, quietly, ReinsError } from '../base/errors';
import { objectOf, objectsOf, textOf } from '../base/json';
import { headOf, oneLine } from '../base/strings';
import type { ToolContext } from '../tool-api/tool';
import type { McpPrompt, McpResource, McpServers } from './mcp';
import { isUsableImage } from './tools';

const LONGEST_RESOURCE = 100_000;
const ARGUMENT = /(?:([\w-]+)=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+))/g;

/** A command or a mention ends at a space, which a server's or a prompt's name may hold. */
const oneWord = (name: string) => name.replace(/\s+/g, '-');
const commandOf = ({ server, name }: McpPrompt) => oneWord(`${server}:${name}`);
const usageOf = (prompt: McpPrompt) =>
  (prompt.arguments ?? []).map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ');

export const mentionOfResource = ({ server, uri }: Pick<McpResource, 'server' | 'uri'>) =>
  `@${oneWord(server)}:${uri.replaceAll(' ', '%20')}`;

export const isPromptCommand = (command: string, servers: readonly string[]) =>
  servers.some((server) => command.startsWith(`${oneWord(server)}:`));

export function promptCommands(prompts: readonly McpPrompt[]): Described[] {
  return prompts.map((prompt) => ({
    name: commandOf(prompt),
    description: oneLine(`${usageOf(prompt)} ${prompt.description ?? ''}`, 100),
  }));
}

/** The server's text is sent as it is: a `@path` or a shell snippet in it stays text. */
export async function expandPrompt(
  command: string,
  typed: string,
  mcp: McpServers,
  context: ToolContext,
): Promise<{ text: string; attachments: Attachment[] }> {
  await mcp.tools(context.config, context.signal);
  context.signal.throwIfAborted();
  const prompt = mcp.prompts().find((each) => commandOf(each) === command);
  if (!prompt) {
    const { name, state, reason } = mcp.status().find((each) => isPromptCommand(command, [each.name])) ?? {};
    const known = mcp.prompts().filter(({ server }) => server === name);
    const offer = `has ${known.length > 0 ? known.map(commandOf).join(', ') : 'no prompts'}`;
    const cause = state === 'ready' ? offer : `is not ready (${reason ?? state})`;
    throw new ReinsError('usage', `There is no command "${command}". The MCP server "${name}" ${cause}.`);
  }
  const answer = await mcp.getPrompt(prompt, argumentsOf(prompt, typed), context.signal).catch((error) => {
    throw new ReinsError('usage', `/${command} failed: ${messageOf(error)}`);
  });
  const texts: string[] = [];
  const attachments: Attachment[] = [];
  for (const { role, content } of objectsOf(objectOf(answer).messages)) {
    const part = objectOf(content);
    const text = textOf(part.text) ?? (part.type === 'resource_link' ? textOf(part.uri) : undefined);
    const resource = part.resource ? objectOf(part.resource) : { ...part, blob: part.data };
    if (text) texts.push(role === 'assistant' ? `An answer that the prompt gives as an example:\n${text}` : text);
    else attachments.push(attachmentOf(textOf(resource.uri) ?? command, resource));
  }
  return { text: texts.join('\n\n') || `/${command}`, attachments };
}

/** `name=value` sets that argument. Other words fill the rest in order, and the last takes what remains. */
function argumentsOf(prompt: McpPrompt, typed: string): Record<string, string> {
  const names = (prompt.arguments ?? []).map(({ name }) => name);
  const values = new Map<string, string>();
  const words: string[] = [];
  for (const [whole, name, double, single, bare] of typed.matchAll(ARGUMENT)) {
    const value = double ?? single ?? bare ?? '';
    if (name && names.includes(name)) values.set(name, value);
    else words.push(name ? whole : value);
  }
  const open = names.filter((name) => !values.has(name));
  for (const name of open) {
    if (words.length > 0) values.set(name, words.splice(0, name === open.at(-1) ? words.length : 1).join(' '));
  }
  const missing = prompt.arguments?.find(({ name, required }) => required && !values.has(name));
  if (!missing && words.length === 0) return Object.fromEntries(values);
  const fault = missing ? `needs "${missing.name}"` : `has no argument for "${oneLine(words.join(' '), 60)}"`;
  const usage = `/${commandOf(prompt)} ${usageOf(prompt)}`.trim();
  throw new ReinsError('usage', `The prompt ${fault}. Write it as: ${usage}`);
}

/** Reads each `@SERVER:URI` in the text. One that cannot be read has a `problem` in place of its attachments. */
export async function mentionedResources(text: string, mcp: McpServers, { config, policy, signal }: ToolContext) {
  const servers = mcp.names(config);
  const mentions = [...new Set(text.match(/(?<![\w`@])@\S+:[a-z][\w+.-]*:\S+/gi))].flatMap((mention) => {
    const server = servers.find((name) => mention.startsWith(`@${oneWord(name)}:`));
    return server ? { server, mention } : [];
  });
  if (mentions.length > 0) await mcp.tools(config, signal);
  const read = async ({ server, mention }: (typeof mentions)[number]) => {
    const bare = mention.replace(/[.,;:!?'")\]]+$/, '');
    const listed = mcp.resources().find((resource) => [mention, bare].includes(mentionOfResource(resource)));
    const uri = listed?.uri ?? bare.slice(oneWord(server).length + 2);
    const label = `${server}:${uri}`;
    try {
      const path = quietly(() => fileURLToPath(uri));
      if (path && !policy.mayRead(path)) throw new Error('The rules do not allow reading that file unasked.');
      const { contents } = objectOf(await mcp.readResource({ server, uri }, signal));
      if (objectsOf(contents).length === 0) throw new Error('The server gave no content.');
      return { label, attachments: objectsOf(contents).map((content) => attachmentOf(label, content)) };
    } catch (error) {
      return { label, attachments: [], problem: messageOf(error) };
    }
  };
  return Promise.all(mentions.map(read));
}

function attachmentOf(label: string, { text, blob, mimeType }: JsonObject): Attachment {
  const [base64, mediaType = 'binary data'] = [textOf(blob), textOf(mimeType)];
  if (base64 && isUsableImage(mediaType, base64)) return { kind: 'image', label, mediaType, base64 };
  const isText = base64 && /^text\/|json|xml/.test(mediaType);
  const whole = typeof text === 'string' ? text : isText ? Buffer.from(base64, 'base64').toString() : undefined;
  if (whole === undefined) return { kind: 'text', label, text: `[Left out: ${mediaType}]` };
  const cut = whole.length > LONGEST_RESOURCE ? `\n[Cut after ${LONGEST_RESOURCE} of ${whole.length} characters.]` : '';
  return { kind: 'text', label, text: headOf(whole, LONGEST_RESOURCE) + cut };
}
