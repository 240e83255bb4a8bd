import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { applyEdits, modify, type ParseError, parse } from 'jsonc-parser';
import { uniqueBy } from '../../core/base/collections';
import type { Check } from '../../core/base/config';
import { messageOf, quietly, ReinsError } from '../../core/base/errors';
import { objectOf, objectsOf, textOf } from '../../core/base/json';
import { plainText } from '../../core/text/encoding';
import { nodeDisk } from '../../node/disk';
import type { JsonObject } from '../../protocol/entries';

export interface ProposedCheck extends Check {
  /** The file that suggests it. */
  source: string;
}

type Read = (name: string) => string | undefined;
type Proposer = (text: string, read: Read) => [name: string, command: string][];

const SCRIPTS = ['lint', 'typecheck', 'type-check', 'check', 'build', 'test'];
/** npm's placeholder always fails, and a watcher never ends. */
const NEVER_PASSES =
  /no test specified|\bnodemon\b|(--watch(All)?|\b(tsc|webpack|rollup|babel|mocha|sass)\b[^&|;]* -w)(\s|$)/;
const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };

const PROPOSERS: Record<string, Proposer> = {
  'package.json'(text, read) {
    const { scripts, packageManager } = objectOf(parse(text));
    const locked = Object.entries(LOCK_FILES).find(([file]) => read(file) !== undefined)?.[1];
    const manager = /^(pnpm|yarn|bun)@/.exec(textOf(packageManager) ?? '')?.[1] ?? locked ?? 'npm';
    const ends = (script?: string) => script && !NEVER_PASSES.test(script);
    return SCRIPTS.filter((name) => ends(textOf(objectOf(scripts)[name]))).map((name) => [
      name,
      name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`,
    ]);
  },
  'pyproject.toml'(text, read) {
    const runner = ['uv', 'poetry'].find((tool) => read(`${tool}.lock`) !== undefined);
    const tools = Object.entries({ lint: 'ruff check', types: 'mypy .', test: 'pytest' });
    return tools
      .filter(([, command]) => new RegExp(`\\b${command.split(' ')[0]}\\b`).test(text))
      .map(([name, command]) => [name, runner ? `${runner} run ${command}` : command]);
  },
  'Cargo.toml': () => [['test', 'cargo test']],
  'go.mod': () => [
    ['vet', 'go vet ./...'],
    ['test', 'go test ./...'],
  ],
  Makefile: (text) =>
    SCRIPTS.filter((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(text)).map((name) => [name, `make ${name}`]),
  '.vscode/tasks.json': (text) =>
    objectsOf(objectOf(parse(text)).tasks).flatMap((task) => {
      const group = textOf(task.group) ?? textOf(objectOf(task.group).kind);
      const command = group === 'test' || group === 'build' ? commandOfTask(task) : undefined;
      return command ? [[textOf(task.label) ?? group ?? '', command]] : [];
    }),
};

const quoted = (word: string) => (/^[\w./:@%+,=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Undefined for a task that never ends, or that only VS Code can run. */
function commandOfTask({ type, script, path, command, args, options, isBackground, dependsOn }: JsonObject) {
  const inRoot = (text: string) => text.replace(/\$\{workspace(Folder|Root)\}/g, '.');
  const { cwd, env } = objectOf(options);
  const words = Array.isArray(args) ? args : [];
  const program = type === 'npm' ? textOf(script) && `npm run ${quoted(String(script))}` : textOf(command);
  if (!program || isBackground || dependsOn || env || words.some((word) => typeof word !== 'string')) return undefined;
  const first = type === 'process' ? quoted(inRoot(program)) : inRoot(program);
  const line = [first, ...words.map((word) => quoted(inRoot(String(word))))].join(' ');
  const folder = inRoot(textOf(cwd) ?? textOf(path) ?? '.');
  const whole = folder === '.' ? line : `cd ${quoted(folder)} && ${line}`;
  return whole.includes('${') ? undefined : whole;
}

/** The checks that a project's own files suggest, each under a name that is not `taken`. */
export function proposeChecks(root: string, taken: readonly Check[]): ProposedCheck[] {
  const read: Read = (name) => quietly(() => plainText(nodeDisk.read(join(root, name))));
  const found = Object.entries(PROPOSERS).flatMap(([source, propose]) => {
    const text = read(source);
    return text === undefined ? [] : propose(text, read).map(([name, command]) => ({ name, command, source }));
  });
  const names = new Set(taken.map(({ name }) => name));
  return uniqueBy(found, ({ command }) => command)
    .filter(({ command }) => !taken.some((check) => check.command === command))
    .map((check) => {
      const name = names.has(check.name) ? check.command : check.name;
      names.add(name);
      return { ...check, name };
    });
}

/** Adds checks to the project's reins.json, and gives its path. Comments and other keys stay. */
export async function writeChecks(root: string, checks: readonly Check[]): Promise<string> {
  const names = ['reins.jsonc', 'reins.json', '.reins/reins.jsonc', '.reins/reins.json'];
  const file = names.map((name) => join(root, name)).find(existsSync) ?? join(root, 'reins.json');
  try {
    const bytes = existsSync(file) ? await readFile(file) : Buffer.from('{}\n');
    let text = plainText(bytes);
    const errors: ParseError[] = [];
    parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length > 0) throw new Error('it is not valid JSON');
    const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: 2, eol: '\n' };
    for (const { name, command } of checks)
      text = applyEdits(text, modify(text, ['checks', name], command, { formattingOptions }));
    await writeFile(file, bytes.includes('\r') ? text.replaceAll('\n', '\r\n') : text);
    return file;
  } catch (error) {
    throw new ReinsError('config', `The checks could not be saved in ${file} (${messageOf(error)}).`, { file });
  }
}
