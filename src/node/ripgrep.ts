import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { ToolError } from '../core/base/errors';
import type { Environment } from '../core/base/workspace';
import type { Search, SearchScope, TextQuery } from '../core/files/read/search';

const PROGRAM = process.platform === 'win32' ? 'rg.exe' : 'rg';
const TARGET = `${process.platform}-${process.arch}`;
const MAX_COMPLAINT = 2000;
const NO_FILES = /No files were searched/;
const ADVICE = 'Correct the pattern. It matches within one line; put \\ before ( ) [ ] { } . * + ? to match them.';

/** A name with a line break in it would be read as two. */
const WALK = ['--no-config', '--hidden', '--no-messages', '--glob=!.git', '--glob=!*\n*'];
const MATCHES = ['--null', '--with-filename', '--no-heading', '--color=never', '--crlf'];
const LINES = ['--line-number', '--max-columns=300', '--max-columns-preview'];

/** The setting, then VS Code's own or the one installed with the command line, then the one on PATH. */
export function locateRipgrep(places: { setting?: string; appRoot?: string; env: Environment }): string | undefined {
  const { setting, appRoot, env } = places;
  const onPath = (env.PATH ?? env.Path ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return [setting, ...(appRoot ? inEditor(appRoot) : [installed()]), ...onPath.map((at) => join(at, PROGRAM))].find(
    (path) => path && existsSync(path),
  );
}

function inEditor(appRoot: string): string[] {
  return ['node_modules', 'node_modules.asar.unpacked'].flatMap((modules) => [
    join(appRoot, modules, '@vscode/ripgrep/bin', PROGRAM),
    join(appRoot, modules, '@vscode/ripgrep-universal/bin', TARGET, PROGRAM),
    join(appRoot, modules, `@vscode/ripgrep-${TARGET}/bin`, PROGRAM),
  ]);
}

function installed(): string | undefined {
  try {
    const wrapper = createRequire(import.meta.url).resolve('@vscode/ripgrep');
    return createRequire(wrapper).resolve(`@vscode/ripgrep-${TARGET}/bin/${PROGRAM}`);
  } catch {
    return undefined;
  }
}

export function ripgrepSearch(locate: () => string | undefined): Search {
  return {
    async *files(scope) {
      const { folder, output } = run(locate(), ['--files'], scope);
      for await (const lines of output) for (const line of lines) yield join(folder, line);
    },
    async *lines({ before, after, ...query }) {
      const context = [`--before-context=${before}`, `--after-context=${after}`];
      const { folder, output } = run(locate(), [...LINES, ...context, ...matching(query)], query);
      for await (const lines of output) {
        for (const line of lines) {
          const [, path, number, mark, text = ''] = /^([^\0]+)\0(\d+)([:-])(.*?)\r?$/s.exec(line) ?? [];
          if (path) yield { path: join(folder, path), line: Number(number), text, isContext: mark === '-' };
        }
      }
    },
    async *counts(query) {
      const { folder, output } = run(locate(), ['--count', ...matching(query)], query);
      for await (const lines of output) {
        for (const line of lines) {
          const [, path, count] = /^([^\0]+)\0(\d+)/.exec(line) ?? [];
          if (path) yield { path: join(folder, path), count: Number(count) };
        }
      }
    },
  };
}

function matching({ pattern, names, type, ignoreCase }: TextQuery): string[] {
  // Unlike --glob, a file type does not bring back what .gitignore hides.
  const byName = names && !names.includes(':') ? [`--type-add=wanted:${names}`, '--type=wanted'] : [];
  // Use PCRE2 only for look-around: where the default engine reports a bad pattern, PCRE2 fails silently.
  const engine = /\(\?<?[=!]/.test(pattern) ? ['--pcre2'] : [];
  const files = type ? [`--type=${type}`] : byName;
  return [...MATCHES, ...files, ...engine, ...(ignoreCase ? ['--ignore-case'] : []), `--regexp=${pattern}`];
}

function run(program: string | undefined, args: string[], scope: SearchScope) {
  const { place } = scope;
  if (!program) {
    throw new ToolError('ripgrep was not found. Search with bash, and tell the user to install ripgrep.');
  }
  const [folder, target] = statSync(place).isDirectory() ? [place, '.'] : [dirname(place), `./${basename(place)}`];
  // Inside a repository this flag would also bring in the .gitignore files above it, which git does not read.
  const ignoring = inRepository(folder) ? [] : ['--no-require-git'];
  return { folder, output: outputOf(program, [...WALK, ...ignoring, ...args, '--', target], folder, scope) };
}

function inRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && inRepository(dirname(folder)));
}

/** An exit code, the name of a signal, or why the program did not start. */
type Ending = number | string | Error;

async function* outputOf(program: string, args: string[], cwd: string, scope: SearchScope): AsyncGenerator<string[]> {
  const { signal } = scope;
  const { spawn } = await import('node:child_process');
  if (signal.aborted) return;
  const child = spawn(program, args, { cwd, signal, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  let [complaint, rest] = ['', ''];
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT);
  });
  const ended = new Promise<Ending>((resolve) =>
    child.on('error', resolve).on('close', (code, killedBy) => resolve(code ?? String(killedBy))),
  );
  try {
    for await (const text of child.stdout.setEncoding('utf8')) {
      const lines = `${rest}${text}`.split('\n');
      rest = lines.pop() ?? '';
      yield lines;
    }
    const outcome = await ended;
    if (signal.aborted) return;
    checkEnding(outcome, complaint.trim());
    if (outcome === 2 && !NO_FILES.test(complaint)) scope.onUnreadable?.();
  } finally {
    child.kill();
  }
}

/** Throws unless the search ran to its end. Code 1 means no match, and a silent 2 that something could not be read. */
function checkEnding(ending: Ending, complaint: string): void {
  if (ending === 0 || ((ending === 1 || ending === 2) && (!complaint || NO_FILES.test(complaint)))) return;
  const cause = complaint.split('\n\n')[0] ?? '';
  if (ending === 2 && /file type/.test(cause)) throw new ToolError(`${cause}\nGive include instead, such as "*.py".`);
  if (ending === 2 && /regex|pattern|pcre2|glob/i.test(complaint)) throw new ToolError(`${cause}\n${ADVICE}`);
  const how =
    ending instanceof Error
      ? `could not be started (${ending.message})`
      : `failed (${typeof ending === 'number' ? 'exit code' : 'signal'} ${ending}${cause && `: ${cause}`})`;
  throw new ToolError(`ripgrep ${how}, so the search says nothing. Search with bash, and tell the user.`);
}
