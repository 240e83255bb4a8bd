import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { ToolError } from '../core/errors';
import type { Search, SearchScope } from '../core/files/search';
import type { Environment } from '../core/workspace';

const PROGRAM = process.platform === 'win32' ? 'rg.exe' : 'rg';
const TARGET = `${process.platform}-${process.arch}`;
const MAX_COMPLAINT = 2000;
const ADVICE = 'Correct the pattern. It matches within one line; put \\ before ( ) [ ] { } . * + ? to match them.';

/** A name with a line break in it would be read as two. */
const WALK = ['--no-config', '--hidden', '--no-messages', '--glob=!.git', '--glob=!*\n*'];
const LINES = ['--null', '--line-number', '--with-filename', '--no-heading', '--color=never', '--crlf'];
const SHORT_LINES = ['--max-columns=300', '--max-columns-preview'];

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
    async *lines({ pattern, names, ...scope }) {
      // Unlike --glob, a file type does not bring back what .gitignore hides.
      const only = names && !names.includes(':') ? [`--type-add=wanted:${names}`, '--type=wanted'] : [];
      // Only PCRE2 can look around, but it fails silently where the usual engine explains itself.
      const engine = /\(\?<?[=!]/.test(pattern) ? ['--pcre2'] : [];
      const args = [...LINES, ...SHORT_LINES, ...only, ...engine, `--regexp=${pattern}`];
      const { folder, output } = run(locate(), args, scope);
      for await (const lines of output) {
        for (const line of lines) {
          const [, path, number, text = ''] = /^([^\0]+)\0(\d+):(.*?)\r?$/s.exec(line) ?? [];
          if (path) yield { path: join(folder, path), line: Number(number), text };
        }
      }
    },
  };
}

function run(program: string | undefined, args: string[], { place, signal }: SearchScope) {
  if (!program) {
    throw new ToolError('ripgrep was not found. Search with bash, and tell the user to install ripgrep.');
  }
  const [folder, target] = statSync(place).isDirectory() ? [place, '.'] : [dirname(place), `./${basename(place)}`];
  // Inside a repository this flag would also bring in the .gitignore files above it, which git does not read.
  const ignoring = inRepository(folder) ? [] : ['--no-require-git'];
  return { folder, output: outputOf(program, [...WALK, ...ignoring, ...args, '--', target], folder, signal) };
}

function inRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && inRepository(dirname(folder)));
}

/** Whole lines, in batches. */
async function* outputOf(program: string, args: string[], cwd: string, signal: AbortSignal): AsyncGenerator<string[]> {
  const { spawn } = await import('node:child_process');
  if (signal.aborted) return;
  const child = spawn(program, args, { cwd, signal, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  let [complaint, rest] = ['', ''];
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT);
  });
  const ended = new Promise<number | Error | null>((resolve) => child.on('error', resolve).on('close', resolve));
  try {
    for await (const text of child.stdout.setEncoding('utf8')) {
      const lines = `${rest}${text}`.split('\n');
      rest = lines.pop() ?? '';
      yield lines;
    }
    const outcome = await ended;
    if (signal.aborted) return;
    if (outcome instanceof Error) throw new ToolError(`ripgrep could not be started: ${outcome.message}`);
    // The code is also 2 after a folder that could not be read, or with no file to search.
    if (
      outcome === 2 &&
      /regex|pattern|pcre2|glob|flag/i.test(complaint) &&
      !/No files were searched/.test(complaint)
    ) {
      throw new ToolError(`${complaint.split('\n\n')[0]?.trim()}\n${ADVICE}`);
    }
  } finally {
    child.kill();
  }
}
