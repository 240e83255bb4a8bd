import { type Arg, literal, shownText, wordsOf } from '../options';
import { isHarmless } from '../walk/variables';

/** They load the project's tests, plugins or config as code, so a copy from the project's folder can do no more. */
const RUN_PROJECT_CODE = new Set(
  wordsOf(`pytest unittest tox nox mypy pylint flake8 coverage behave sphinx-build jest vitest mocha ava tap jasmine karma
  playwright cypress eslint prettier stylelint webpack rollup vite rspec rubocop cucumber phpunit pest phpstan`),
);

const CHECK_OR_FORMAT = new Set(
  wordsOf(`tsc vue-tsc svelte-check pyright ruff black isort biome oxlint knip esbuild gofmt rustfmt golangci-lint
  clang-format clang-tidy shellcheck shfmt hadolint yamllint markdownlint ctest gcc g++ cc clang javac rustc`),
);

/** A test runner, linter, formatter or compiler: its operands are files to work on, and no subcommand destroys any. */
export const isProjectTool = (name: string) => RUN_PROJECT_CODE.has(name) || CHECK_OR_FORMAT.has(name);

const LOCAL_BIN = /^(\.\/)?((\.?venv|\.?env)\/(bin|Scripts)|node_modules\/\.bin|vendor\/bin)\//;
const PYTHON = /^python(3(\.\d+)?)?$/;
const RUNS_SCRIPT = /^((npm|pnpm|yarn|bun) (test|run)|make)( |$)/;

export const isPython = (program: string) => PYTHON.test(program.replace(LOCAL_BIN, ''));

/** `PYTHONPATH=src`, with no folder outside the one that the command runs in. */
function isLocalSearchPath({ value = '' }: Arg): boolean {
  const folders = /^(?:PYTHONPATH|NODE_PATH)=(.+)$/.exec(value)?.[1]?.split(':');
  return folders?.every((folder) => /^[\w.][\w./-]*$/.test(folder) && !folder.includes('..')) === true;
}

/** `pytest -x` for `python -m pytest -x`, `.venv/bin/pytest -x` and `PYTHONPATH=src pytest -x`. */
export function equivalentsOf(variables: Arg[], args: Arg[]): string[] {
  const [program = '', flag, module = ''] = args.slice(0, 3).map(({ value = '' }) => value);
  const isModule = isPython(program) && flag === '-m';
  const tool = isModule ? module : program.replace(LOCAL_BIN, '');
  const runsScript = RUNS_SCRIPT.test(`${program} ${flag ?? ''}`);
  if (!RUN_PROJECT_CODE.has(tool) && !runsScript) return [];
  if (!variables.every((variable) => isHarmless(variable) || isLocalSearchPath(variable))) return [];
  if (runsScript) return [shownText(args)];
  const direct = shownText([literal(tool), ...args.slice(isModule ? 3 : 1)]);
  return [shownText(args), direct, ...(isModule ? [`${program.replace(LOCAL_BIN, '')} -m ${direct}`] : [])];
}
