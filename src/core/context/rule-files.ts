import type { Disk } from '../base/disk';
import { quietly } from '../base/errors';
import { isInside, pathsOf, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { claudeFolder } from '../config/imports/sources';
import { splitMarkdown } from '../config/read/front-matter';
import { markdownBelow } from '../config/read/markdown';
import { globMatcher } from '../files/read/glob-pattern';

/** When the model gets a rule file. With neither field, always. */
export interface RuleFile {
  file: string;
  text: string;
  /** It comes with the first file that matches. */
  isFor?(path: string): boolean;
  /** The model is only told that the file exists, and what it is about. */
  description?: string;
}

interface Format {
  place: string;
  ending?: RegExp;
  /** Without `globs` always; with an empty list never, unless there is a `description`. */
  scope(field: (key: string) => string | undefined): { globs?: string[]; description?: string };
}

const anchored = (value: string | undefined) => globsOf(value)?.map((glob) => glob.replace(/^(!?)(\.?\/)?/, '$1./'));
const always: Format['scope'] = () => ({});
const byPaths: Format['scope'] = (field) => ({ globs: anchored(field('paths')) });

const CLAUDE_RULES: Format = { place: '.claude/rules', ending: /\.md$/i, scope: byPaths };
const FORMATS: Format[] = [
  CLAUDE_RULES,
  { place: '.github/copilot-instructions.md', scope: always },
  {
    place: '.github/instructions',
    ending: /\.instructions\.md$/i,
    scope(field) {
      const globs = anchored(field('applyTo')) ?? [];
      return globs.includes('./**') ? {} : { globs, description: field('description') };
    },
  },
  { place: '.cursorrules', scope: always },
  {
    place: '.cursor/rules',
    ending: /\.mdc$/i,
    scope: (field) =>
      /^["']?true\b/i.test(field('alwaysApply') ?? '')
        ? {}
        : { globs: globsOf(field('globs')) ?? [], description: field('description') },
  },
  { place: '.clinerules', ending: /\.(md|txt)$/i, scope: byPaths },
];

/** The rule files of Claude Code, Copilot, Cursor and Cline, in the user's home and in these folders of the project. */
export function ruleFiles(
  context: { workspace: Workspace; disk: Disk },
  {
    folders,
    withUsers,
    read,
  }: { folders: readonly string[]; withUsers: boolean; read(file: string): string | undefined },
): RuleFile[] {
  const { workspace, disk } = context;
  const { join } = pathsOf(workspace.platform);

  function found(place: string, { ending, scope }: Format, root: string): RuleFile[] {
    const kind = disk.info(place)?.kind;
    const below = kind === 'folder' && ending ? markdownBelow(context, place, ending) : [];
    const isRule = ({ name }: { name: string }) =>
      !(place.endsWith('.clinerules') && /^(workflows|hooks|skills)\//.test(name));
    const files = kind === 'file' ? [place] : below.filter(isRule).map(({ path }) => path);
    return files.flatMap((file): RuleFile | [] => {
      const whole = read(file) ?? '';
      const { head = '', body: text } = quietly(() => splitMarkdown(file, whole)) ?? { body: whole };
      const { globs, description } = scope((key) => fieldOf(head, key));
      if (!text) return [];
      if (!globs) return { file, text };
      if (globs.length > 0) return { file, text, isFor: matcherOf(globs, { ...workspace, root }) };
      return description ? { file, text, description: description.replace(/^[>|]-?\s|^["']|["']$/g, '') } : [];
    });
  }

  return [
    ...(withUsers ? found(join(claudeFolder(workspace), 'rules'), CLAUDE_RULES, workspace.root) : []),
    ...folders.flatMap((folder) => FORMATS.flatMap((format) => found(join(folder, format.place), format, folder))),
  ];
}

/** A key's text with its continuation lines. No YAML parser is used, since Cursor writes `globs: *.ts`, which is no YAML. */
function fieldOf(head: string, key: string): string | undefined {
  const value = new RegExp(`^${key}\\s*:(.*(?:\\n(?:[-#\\]\\s].*)?)*)`, 'm').exec(head)?.[1];
  return value?.replace(/(^|\s)#(\s.*)?$/gm, '').trim() || undefined;
}

/** Takes a list in any of YAML's forms, and globs with commas between them. */
function globsOf(value: string | undefined): string[] | undefined {
  const items = value
    ?.replace(/^\[(.*)\]$/s, '$1')
    .replace(/^[ \t]*- /gm, '')
    .replace(/["'“”‘’]/g, '');
  let depth = 0;
  return items
    ?.replace(/[{},\n]/g, (mark) => {
      if (mark === ',') return depth > 0 ? mark : '\n';
      depth = mark === '\n' ? 0 : depth + (mark === '{' ? 1 : -1);
      return mark;
    })
    .split('\n')
    .map((glob) => glob.trim())
    .filter((glob) => glob && glob !== 'null');
}

function matcherOf(globs: string[], places: Workspace): (path: string) => boolean {
  const tests = (list: string[]) => list.flatMap((glob) => quietly(() => globMatcher(glob)) ?? []);
  const wanted = tests(globs.filter((glob) => !glob.startsWith('!')));
  const exceptions = tests(globs.filter((glob) => glob.startsWith('!')));
  return (path) => {
    const relative = shownPath(path, places);
    return (
      isInside(path, places.root, places.platform) &&
      wanted.some((fits) => fits(relative)) &&
      exceptions.every((fits) => fits(relative))
    );
  };
}
