import { ALL_FORMATTERS, type Config, type FormatterConfig } from '../../base/config';
import type { Disk } from '../../base/disk';
import { quietly } from '../../base/errors';
import { isInside, pathsOf } from '../../base/paths';
import type { Programs } from '../../base/programs';
import type { Workspace } from '../../base/workspace';
import { plainText } from '../../text/encoding';

interface BuiltIn {
  extensions: string;
  args: string;
  /** Where there are any, one of these files must lie above the edited one, and hold the text if one is given. */
  evidence?: [file: string, text?: RegExp][];
}

const WEB = '.js .jsx .mjs .cjs .ts .tsx .mts .cts .json .jsonc .css .graphql';

const BUILT_IN: Record<string, BuiltIn> = {
  prettier: {
    extensions: `${WEB} .scss .less .html .vue .yaml .yml .md .mdx`,
    args: '--write',
    evidence: [['package.json', /"prettier"\s*:/]],
  },
  biome: {
    extensions: WEB,
    args: 'format --write --no-errors-on-unmatched',
    evidence: [['biome.json'], ['biome.jsonc']],
  },
  ruff: {
    extensions: '.py .pyi',
    args: 'format --force-exclude',
    evidence: [['ruff.toml'], ['.ruff.toml'], ['pyproject.toml', /^\[tool\.ruff/m]],
  },
  'clang-format': { extensions: '.c .cc .cpp .cxx .h .hh .hpp', args: '-i', evidence: [['.clang-format']] },
  gofmt: { extensions: '.go', args: '-w' },
  shfmt: { extensions: '.sh .bash', args: '-w' },
  terraform: { extensions: '.tf .tfvars', args: 'fmt' },
  zig: { extensions: '.zig .zon', args: 'fmt' },
  dart: { extensions: '.dart', args: 'format' },
};

export interface Formatter extends Pick<FormatterConfig, 'environment'> {
  name: string;
  command: string[];
  /** The workspace folder that holds the file. The formatter runs there. */
  folder: string;
}

/** The formatters for a file, in the order in which they run, each with the path filled in. */
export function formattersFor(
  path: string,
  root: string,
  { formatters }: Config,
  { workspace, disk, programs }: { workspace: Workspace; disk: Disk; programs: Programs },
): Formatter[] {
  const { dirname, join } = pathsOf(workspace.platform);
  const all = formatters[ALL_FORMATTERS];
  if (all?.disabled) return [];
  const repository = workspace.repository?.top;
  const top = repository && isInside(root, repository, workspace.platform) ? repository : root;
  const folders: string[] = [];
  for (let at = dirname(path); isInside(at, top, workspace.platform) && !folders.includes(at); at = dirname(at))
    folders.push(at);
  const above = (name: string) =>
    folders.map((folder) => join(folder, name)).filter((file) => disk.info(file)?.kind === 'file');

  function builtInCommand(name: string, { args, evidence }: BuiltIn): string[] | undefined {
    const holds = (file: string, text?: RegExp) => !text || text.test(quietly(() => plainText(disk.read(file))) ?? '');
    if (evidence && !evidence.some(([file, text]) => above(file).some((found) => holds(found, text)))) return undefined;
    const own = evidence ? [`node_modules/.bin/${name}`, `.venv/bin/${name}`].flatMap(above) : [];
    const program = own[0] ?? programs.find(name);
    return program === undefined ? undefined : [program, ...args.split(' '), '$FILE'];
  }

  const names = new Set([...(all ? Object.keys(BUILT_IN) : []), ...Object.keys(formatters)]);
  return [...names].flatMap((name) => {
    const builtIn = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
    const {
      disabled,
      environment,
      extensions = builtIn?.extensions.split(' '),
      command: given,
    } = formatters[name] ?? {};
    if (disabled || !extensions?.some((ending) => path.endsWith(ending.startsWith('.') ? ending : `.${ending}`)))
      return [];
    const command = given ?? (builtIn && builtInCommand(name, builtIn));
    const words = command?.map((word) => word.replaceAll('$FILE', () => path));
    return words ? { name, environment, command: words, folder: root } : [];
  });
}
