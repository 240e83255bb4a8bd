import type { ConfigWarning } from '../../base/config';
import { counted } from '../../base/strings';
import { causeOf } from '../read/reader';
import { type ConfigFile, type Setting, settingsOf } from '../setting';

/** The value of `import` for the files of each layer. */
export type ImportModes = Record<ConfigFile['layer'], boolean | undefined>;

/** A project can turn off only the import of its own files, since the user's may hold denies. */
export function importModes(
  files: readonly ConfigFile[],
  counts: (file: ConfigFile, setting: Setting) => boolean,
): ImportModes {
  const lastIn = (layer: ConfigFile['layer']) =>
    files
      .filter((file) => file.layer === layer)
      .flatMap((file) => settingsOf(file, 'import').filter((setting) => counts(file, setting)))
      .at(-1)?.value;
  const [user, project] = [lastIn('user'), lastIn('project')];
  return { user: user ?? (project || undefined), project: project ?? user };
}

/** The files as they count under `import` and under Claude Code's own switches. */
export function underImportModes(files: readonly ConfigFile[], modes: ImportModes): ConfigFile[] {
  const kept = files.filter(({ product, layer }) => !product || modes[layer] !== false);
  const restrictions = kept.flatMap((file) => settingsOf(file, 'restriction').map((setting) => ({ ...setting, file })));

  const isOff = (file: ConfigFile, setting: Setting) =>
    restrictions.some(({ value, name, file: by }) => {
      if (value === 'no-server')
        return setting.key === 'mcp' && setting.name === name && file.path.endsWith('.mcp.json');
      if (value === 'managed-rules-only')
        return setting.key === 'rule' && setting.value.action === 'allow' && file !== by;
      // A hook may be a guard, so a project cannot turn off the user's.
      return setting.key === 'hook' && !setting.value.isManaged && (by.layer === 'user' || file.layer === 'project');
    });

  return kept.map((file) => {
    if (file.product) return { ...file, settings: file.settings.filter((setting) => !isOff(file, setting)) };
    if (!file.foreign || modes[file.layer] !== false) return file;
    return { ...file, settings: file.settings.filter(({ key }) => key !== 'formatter') };
  });
}

/** Whether a broken file stops the run. */
export const isFatal = ({ product, holdsRules, layer }: ConfigFile, modes: ImportModes) =>
  !product || (!!holdsRules && modes[layer] === true);

export function brokenFileWarnings(files: readonly ConfigFile[], modes: ImportModes): ConfigWarning[] {
  return files.flatMap((file) => {
    const { error, path, layer, holdsRules } = file;
    if (!error || isFatal(file, modes) || modes[layer] === false) return [];
    const outcome = holdsRules ? 'Its rules do not count, denies included.' : 'Nothing in this file counts.';
    return { file: path, line: error.where.line, message: `${causeOf(error, path)} ${outcome}` };
  });
}

const NOUNS: Partial<Record<Setting['key'], string>> = {
  mcp: 'MCP server',
  hook: 'hook',
  env: 'variable',
  formatter: 'formatter',
  agent: 'agent',
  command: 'command',
};

/** Such as "2 deny rules, 1 hook". Rules are counted as they were written. */
function tally(settings: readonly Setting[]): string {
  const nouns = settings.flatMap((setting) => {
    if (setting.key !== 'rule') return NOUNS[setting.key] ?? [];
    return setting.name === undefined && !setting.isImplied ? `${setting.value.action} rule` : [];
  });
  return [...Map.groupBy(nouns, (noun) => noun)].map(([noun, all]) => counted(all.length, noun)).join(', ');
}

export const waitingMessage = (settings: readonly Setting[]) =>
  `From other agents' files, these wait until you confirm them with "Reins: Review Project Config" or \`reins confirm\`: ${tally(settings)}.`;

/** One line for each imported file, or folder of agents or commands: what counts, what waits and what is left out. */
export function describeImports(
  files: readonly ConfigFile[],
  waiting: ReadonlySet<Setting>,
  shown: (path: string) => string,
): string[] {
  const placeOf = ({ path, product }: ConfigFile) =>
    `${product}, ${shown(path).replace(/([\\/](?:agents|commands|prompts))[\\/].*\.md$/i, '$1')}`;
  const imported = files.filter(({ product, isSilent }) => product && !isSilent);
  return [...Map.groupBy(imported, placeOf)].map(([place, group]) => {
    const settings = group.flatMap((file) => file.settings);
    const parts = Object.entries({
      'in force': tally(settings.filter((setting) => !waiting.has(setting))),
      'waiting for you': tally(settings.filter((setting) => waiting.has(setting))),
      'not supported': [...new Set(group.flatMap(({ unsupported = [] }) => unsupported))].join(', '),
    }).flatMap(([label, list]) => (list ? `${list} ${label}` : []));
    const problems = group.reduce((sum, { error, warnings }) => sum + warnings.length + (error ? 1 : 0), 0);
    if (problems > 0) parts.push(counted(problems, 'warning'));
    return `${place}: ${parts.join('; ') || 'nothing that Reins uses'}`;
  });
}
