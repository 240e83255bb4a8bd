import type { FileReference } from '../../../protocol/commands';
import type { CommandConfig, Config } from '../../base/config';
import type { Disk } from '../../base/disk';
import { ReinsError } from '../../base/errors';
import { oneLine } from '../../base/strings';
import type { Workspace } from '../../base/workspace';
import { filesIn } from '../mentions';
import { Arguments } from './arguments';
import { BUILT_IN_COMMANDS } from './built-in';

const SNIPPET = /!`([^`]+)`/;

export interface ExpandedCommand extends Pick<CommandConfig, 'agent' | 'model' | 'subtask'> {
  text: string;
  files: FileReference[];
}

const allCommands = (config: Config) => new Map(Object.entries({ ...BUILT_IN_COMMANDS, ...config.commands }));

export function commandsOf(config: Config): { name: string; description: string }[] {
  return [...allCommands(config)]
    .map(([name, { description, template }]) => ({ name, description: oneLine(description ?? template, 100) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function expandCommand(options: {
  name: string;
  args: string;
  config: Config;
  workspace: Workspace;
  disk: Disk;
  runSnippet(line: string): Promise<string>;
}): Promise<ExpandedCommand> {
  const commands = allCommands(options.config);
  const command = commands.get(options.name.replace(/^\//, ''));
  if (!command) {
    const known = [...commands.keys()].sort().join(', ');
    throw new ReinsError('usage', `There is no command "${options.name}". The commands are: ${known}.`);
  }
  const { template, agent, model, subtask } = command;
  const typed = options.args.trim();
  const args = new Arguments(template, typed, command.countsFromZero);

  // Snippets are found before arguments are filled in, and output is not scanned, so neither can inject a snippet.
  const pieces = template.split(SNIPPET);
  const files = new Map<string, FileReference>();
  const prose = (text: string) => {
    for (const file of filesIn(text, options)) files.set(JSON.stringify(file), file);
    return text;
  };
  let text = '';
  for (const [index, piece] of pieces.entries()) {
    text += index % 2 ? await options.runSnippet(args.inSnippet(piece)) : prose(args.inProse(piece));
  }
  if (typed && !args.areUsed) text += `\n\n${prose(typed)}`;
  return { text: text.trim(), files: [...files.values()], agent, model, subtask };
}
