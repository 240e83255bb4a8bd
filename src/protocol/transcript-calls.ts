import type { CallItem } from './transcript';

interface Look {
  icon: string;
  verb: string;
  subject?: string;
}

const LOOKS = new Map<string, Look>([
  ['read', { icon: 'file', verb: 'Read', subject: 'filePath' }],
  ['glob', { icon: 'search', verb: 'Find files', subject: 'pattern' }],
  ['grep', { icon: 'search', verb: 'Search', subject: 'pattern' }],
  ['edit', { icon: 'edit', verb: 'Edit', subject: 'filePath' }],
  ['write', { icon: 'new-file', verb: 'Write', subject: 'filePath' }],
  ['apply_patch', { icon: 'edit', verb: 'Patch files' }],
  ['bash', { icon: 'terminal', verb: 'Run' }],
  ['job', { icon: 'server-process', verb: 'Job', subject: 'id' }],
  ['question', { icon: 'question', verb: 'Ask', subject: 'question' }],
  ['switch_agent', { icon: 'arrow-swap', verb: 'Switch to', subject: 'agent' }],
  ['task', { icon: 'type-hierarchy-sub', verb: 'Delegate', subject: 'description' }],
  ['todowrite', { icon: 'checklist', verb: 'Update todos' }],
  ['webfetch', { icon: 'globe', verb: 'Fetch', subject: 'url' }],
  ['websearch', { icon: 'search', verb: 'Search the web', subject: 'query' }],
  ['load_tools', { icon: 'plug', verb: 'Load tools', subject: 'query' }],
  ['skill', { icon: 'book', verb: 'Use skill', subject: 'name' }],
  ['debugger', { icon: 'debug-alt', verb: 'Debug' }],
  ['lsp', { icon: 'symbol-method', verb: 'Look up', subject: 'operation' }],
]);

export const iconOfTool = (name: string) => LOOKS.get(name)?.icon ?? 'tools';

/** `workdir`, and the names of other agents that `bash` takes for it. */
const FOLDER_PARAMETER = /^(workdir|cwd|dir|directory|dir[-_]?path|working[-_]?dir(ectory)?)$/i;

export const markLineBreaks = (command: string) => command.trim().replace(/\r?\n|\r/g, ' ⏎ ');

/** The folder goes first, so that cutting a long line never hides it. */
export function commandTitle(command: string, folder?: string): string {
  return `${folder && folder !== '.' ? `(in ${folder}) ` : ''}${markLineBreaks(command)}`;
}

/** A call in a few words. They come from its input, so they stay the same before, while and after it runs. */
export function describeCall({ name, input }: Pick<CallItem, 'name' | 'input'>): {
  verb: string;
  subject: string;
  folder?: string;
} {
  if (name === 'lsp' && input.operation === 'rename') {
    const [from, to] = [input.symbol, input.newName].map((part) => (typeof part === 'string' ? part : ''));
    return { verb: 'Rename', subject: `${from} to ${to}`.trim() };
  }
  if (name === 'debugger') {
    const words = [input.action, input.program, input.configuration, input.expression];
    return { verb: 'Debug', subject: words.filter((word) => typeof word === 'string').join(' ') };
  }
  if (name === 'bash') {
    const command = input.command ?? input.cmd ?? '';
    const [, folder] = Object.entries(input).find(([key, value]) => value && FOLDER_PARAMETER.test(key)) ?? [];
    return {
      verb: 'Run',
      subject: [command].flat().join(' '),
      folder: typeof folder === 'string' ? folder : undefined,
    };
  }
  const look = LOOKS.get(name);
  const [first] = name === 'question' && Array.isArray(input.questions) ? input.questions : [input];
  const subject: unknown = look?.subject && Object(first)[look.subject];
  return { verb: look?.verb ?? name, subject: typeof subject === 'string' ? subject : '' };
}
