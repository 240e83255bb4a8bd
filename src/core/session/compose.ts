import { type FileReference, type Prompt, type PromptAttachment, typedText } from '../../protocol/commands';
import type { Attachment, JsonObject, Unstamped, UserEntry } from '../../protocol/entries';
import { describeFinding } from '../../protocol/explain';
import { rangeLabel } from '../../protocol/view';
import { findAgent, leadsSessions, primaryAgent, takesTasks } from '../agents/agents';
import { newId } from '../base/ids';
import { absolutePath, shownPath } from '../base/paths';
import { commandsOf, expandCommand } from '../context/commands/commands';
import { filesIn } from '../context/mentions';
import { runCall } from '../gate/call';
import { ANY_MODEL, type Caller, contextOf } from '../gate/caller';
import { expandPrompt, isPromptCommand, mentionedResources } from '../mcp/content';
import type { Thread } from '../thread/thread';

export interface Composed {
  message: Unstamped<UserEntry>;
  task?: JsonObject;
  problems?: string[];
}

export const NOT_ATTACHED = 'Not attached.';
export const COULD_NOT_ATTACH = 'This could not be attached. Read it yourself if you need it.';
/** Given the command as it was typed, the model would guess what it means and do that. */
const COMMAND_FAILED = '[Reins: a command of the user failed here, so this message asks for nothing.]';

export async function compose(prompt: Prompt, agent: string, thread: Thread): Promise<Composed> {
  const caller: Caller = { thread, agent, model: ANY_MODEL, tools: thread.session.services.tools };
  const {
    message,
    task,
    files = [],
  } = prompt.command
    ? await fromCommand(prompt.command, prompt.text, caller)
    : { message: { type: 'user', agent, text: prompt.text } as Composed['message'] };
  const attachments: Attachment[] = [...(message.attachments ?? [])];
  const problems: string[] = [];
  const { services } = thread.session;
  const mentioned = prompt.mentions && !prompt.command ? filesIn(prompt.text, services) : [];
  const own = [...(prompt.attachments ?? []), ...mentioned];
  const attached = new Set<string>();
  for (const given of [...own, ...files]) {
    if (given.kind === 'file') {
      const key = absolutePath(given.path, services.workspace) + rangeLabel(given.lines);
      if (attached.has(key)) continue;
      attached.add(key);
    }
    attachments.push(await attach(given, { ...caller, attaches: own.includes(given) }, problems));
  }
  const mayNameResource = prompt.mentions && !prompt.command && prompt.text.includes('@');
  const resources = mayNameResource ? await mentionedResources(prompt.text, services.mcp, contextOf(caller)) : [];
  for (const { label, attachments: read, problem } of resources) {
    // A message that is sent again brings its earlier copy, which the fresh one replaces.
    const others = attachments.filter((attachment) => attachment.label !== label);
    attachments.splice(0, attachments.length, ...others, ...read);
    if (!problem) continue;
    problems.push(`${label} was not attached. ${problem}`);
    attachments.push({ kind: 'text', label, text: `The resource could not be read. ${problem}` });
  }
  return { message: attachments.length > 0 ? { ...message, attachments } : message, task, problems };
}

/** What is logged where composing failed, so that nothing typed is lost and no unjudged file is sent. */
export function bareMessage(prompt: Prompt, agent: string): Unstamped<UserEntry> {
  const attachments = prompt.attachments?.map((given): Attachment => {
    if (given.kind === 'image' || (given.kind === 'text' && !given.path)) return given;
    return { kind: 'text', label: given.path ?? '', text: COULD_NOT_ATTACH };
  });
  const typed = typedText(prompt);
  return { type: 'user', agent, attachments, ...(prompt.command ? { text: COMMAND_FAILED, typed } : { text: typed }) };
}

async function fromCommand(
  name: string,
  args: string,
  caller: Caller,
): Promise<Composed & { files?: FileReference[] }> {
  const { workspace, disk, mcp } = caller.thread.session.services;
  const context = contextOf(caller);
  const { config, agents } = context;
  const typed = typedText({ command: name, text: args });
  if (isPromptCommand(name, mcp.names(config)) && !commandsOf(config).some((own) => own.name === name)) {
    const { text, attachments } = await expandPrompt(name, args, mcp, context);
    return {
      message: { type: 'user', agent: caller.agent, text, typed, ...(attachments.length > 0 && { attachments }) },
    };
  }
  const runSnippet = (command: string) => snippetOutput(command, caller);
  const {
    text,
    files,
    model,
    subtask,
    agent: named,
  } = await expandCommand({ name, args, config, workspace, disk, runSnippet });
  const agent = named === undefined ? undefined : (findAgent(agents, named) ?? primaryAgent(config, named));
  const delegates = subtask ?? (agent !== undefined && !leadsSessions(agent));
  const leader = !delegates && agent && leadsSessions(agent) ? agent.name : caller.agent;
  const subagent = agent && takesTasks(agent) ? agent.name : 'general';
  return {
    message: { type: 'user', agent: leader, text, typed, model },
    task: delegates ? { description: `/${name}`, prompt: text, subagent_type: subagent } : undefined,
    files,
  };
}

function callTool(name: string, input: JsonObject, caller: Caller) {
  return runCall({ type: 'call', id: newId('call'), name, input }, caller);
}

async function snippetOutput(command: string, caller: Caller): Promise<string> {
  const { status, output, findings } = await callTool('bash', { command }, caller);
  caller.thread.repeats.forgive();
  if (status === 'denied' || status === 'rejected') {
    return `[This command was ${status} and did not run. ${findings?.map(describeFinding).join(' ')}]`;
  }
  return output.trimEnd();
}

async function attach(given: PromptAttachment, caller: Caller, problems: string[]): Promise<Attachment> {
  if (given.kind === 'image' || given.path === undefined) return given as Attachment;
  const { workspace, policy } = contextOf(caller);
  if (given.kind === 'text' && policy.mayRead(given.path)) return given;

  const path = absolutePath(given.path, workspace);
  const lines = given.kind === 'file' ? given.lines : undefined;
  const label = given.kind === 'text' ? given.label : shownPath(path, workspace) + rangeLabel(lines);
  const range = lines && { offset: lines.from, limit: lines.to - lines.from + 1 };
  const { status, output, images } = await callTool('read', { filePath: path, ...range }, caller);
  caller.thread.repeats.forgive();
  if (status !== 'done') {
    problems.push(`${label} was not attached. ${output.split('\n', 2).join(' ')}`);
    return { kind: 'text', label, text: `${NOT_ATTACHED} ${output}` };
  }
  if (given.kind === 'text') return given;
  return images?.[0] ? { kind: 'image', label, path, ...images[0] } : { kind: 'text', label, path, text: output };
}
