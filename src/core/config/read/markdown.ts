import { BUILT_IN_AGENTS } from '../../agents/built-in';
import type { Disk } from '../../base/disk';
import { pathsOf } from '../../base/paths';
import { skillSchema } from '../schema';
import type { SettingValues } from '../setting';
import { fieldsNamed } from './config-node';
import { agentNamed, readAgent, readCommand } from './entries';
import { parseMarkdown } from './front-matter';
import { mapOf } from './keys';
import { ConfigReader, causeOf, type ReaderContext } from './reader';
import { UnknownActionError } from './rules';

const MAX_FOLDER_DEPTH = 6;

export function readAgentFile(reader: ConfigReader, fileName: string, given: SettingValues['agent'] = {}): void {
  const text = reader.text();
  // Front matter that cannot be parsed may still say which agent it is for.
  const name = /^name:[ \t]*["']?([^"'\n#]+)/m.exec(text.split(/\n---/)[0] ?? '')?.[1]?.trim() ?? fileName;
  disablingIfBroken(reader, name, (own) => readAgentText(own, text, fileName, given));
}

/**
 * Disables a custom agent whose entry is broken, so that it never runs without its denies. A broken built-in agent is
 * an error.
 */
export function disablingIfBroken(reader: ConfigReader, given: string, read: (own: ConfigReader) => void): void {
  const own = new ConfigReader(reader.file, reader.context);
  own.outerFolder = reader.outerFolder;
  const { settings, warnings, includes, error } = own.read(read);
  const name = agentNamed(given);
  reader.file.includes.push(...includes);
  if (!error) {
    reader.file.settings.push(...settings);
    reader.file.warnings.push(...warnings);
    return;
  }
  if (error instanceof UnknownActionError || BUILT_IN_AGENTS.some((agent) => agent.name === name)) throw error;
  const { line } = error.where;
  reader.add({ key: 'agent', name, line, value: { fault: error.message } });
  reader.warn(line, `${causeOf(error, reader.file.path)} The agent "${name}" is off until that is corrected.`);
}

function readAgentText(reader: ConfigReader, text: string, fileName: string, given: SettingValues['agent']): void {
  const { head, body } = parseMarkdown(reader.file.path, text);
  if (head.kind === 'map' && head.fields.length === 0 && /^(permissions?|tools):\s.*\b(deny|false)\b/ms.test(body)) {
    reader.warn(1, 'These rules have no effect: front matter must start the file, between two "---" lines.');
  }
  const { name = fileName } = reader.value(mapOf(fieldsNamed(head, 'name')), skillSchema, '');
  readAgent(reader, { key: name, line: 1, value: head }, { ...given, ...(body && { prompt: body }) });
}

export function readCommandFile(reader: ConfigReader, name: string): void {
  skippingIfBroken(reader, reader.file.path, (own) => {
    const { head, body } = parseMarkdown(own.file.path, own.text());
    readCommand(own, { key: name, line: 1, value: head }, body);
  });
}

export function readSkillsBelow(reader: ConfigReader, folder: string, depth = 0): void {
  const { disk, workspace } = reader.context;
  const paths = pathsOf(workspace.platform);
  const file = paths.join(folder, 'SKILL.md');
  if (disk.info(file)?.kind === 'file') {
    skippingIfBroken(reader, file, (own) => {
      const fields = mapOf(fieldsNamed(parseMarkdown(file, own.text()).head, 'name', 'description'));
      const { name = paths.basename(folder), description = '' } = own.value(fields, skillSchema, '');
      own.add({ key: 'skill', name, value: { name, description, file }, externalTokens: own.externalTokensIn(fields) });
    });
  }
  if (depth === MAX_FOLDER_DEPTH) return;
  for (const { name, isFolder } of entriesOf(disk, folder)) {
    if (isFolder) readSkillsBelow(reader, paths.join(folder, name), depth + 1);
  }
}

/** A command or a skill holds no rule, so the run can go on without it. */
function skippingIfBroken(reader: ConfigReader, path: string, read: (own: ConfigReader) => void): void {
  const { settings, warnings, error } = new ConfigReader({ ...reader.file, path }, reader.context).read(read);
  reader.file.settings.push(...settings);
  reader.file.warnings.push(...warnings);
  if (error) reader.file.warnings.push({ ...error.where, message: `${causeOf(error, path)} The file is left out.` });
}

/** `name` is the path below the folder that was searched, without its ending. */
type MarkdownFile = { path: string; name: string };

export function markdownBelow(
  context: ReaderContext,
  folder: string,
  ending = /\.md$/i,
  above: string[] = [],
): MarkdownFile[] {
  return entriesOf(context.disk, folder).flatMap(({ name, isFolder }) => {
    const path = pathsOf(context.workspace.platform).join(folder, name);
    if (isFolder) return above.length < MAX_FOLDER_DEPTH ? markdownBelow(context, path, ending, [...above, name]) : [];
    return ending.test(name) ? [{ path, name: [...above, name.replace(ending, '')].join('/') }] : [];
  });
}

/** Sorted, without hidden entries, and with links followed unless they lead back up. */
function entriesOf(disk: Disk, folder: string): { name: string; isFolder: boolean }[] {
  const leadsOnward = (link: string) =>
    disk.info(link)?.kind === 'folder' && !`${disk.realPath(folder)}/`.startsWith(`${disk.realPath(link)}/`);
  return disk
    .list(folder)
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .map(({ name, kind }) => ({
      name,
      isFolder: kind === 'link' ? leadsOnward(`${folder}/${name}`) : kind === 'folder',
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
