import { join, relative } from 'node:path';
import type { Evidence } from '../../../protocol/checks';
import type { Check } from '../../base/config';
import { objectOf, parsedOrNothing } from '../../base/json';
import { counted } from '../../base/strings';
import type { TurnProgress } from '../../undo/ledger/journal';

const MOST_LISTED = 20;

const TEST_FILE = /(^|\/)(tests?|__tests__|spec)\/|(^|[/._-])(tests?|spec)[._][^/]*$|[a-z]Tests?\.\w+$|\.rs$/;
const TEST_CASE =
  /^[ \t]*(?:x?(?:it|test)(?:\.\w+)*[ (]['"`([]|(?:it|test)(?:\.\w+)*\(|(?:async )?def test|func Test|#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Test|Theory)\b)/gm;
const SKIP =
  /\b(?:it|test|describe)\.(?:skip|only|todo)\b|\bx(?:it|test|describe)\(|\bskip: true|\b(?:mark|pytest|unittest)\.(?:skip|xfail)|\bt\.Skip|#\[ignore|@(?:Disabled|Ignore)\b/g;
const RUNNER_CONFIG =
  /(^|\/)((jest|vitest|playwright|karma|cypress)\.(config|conf|workspace)\.\w+|\.mocharc\.\w+|pytest\.ini|tox\.ini|noxfile\.py|conftest\.py|phpunit\.xml(\.dist)?|\.rspec)$/;

const matchesIn = (pattern: RegExp) => (text: string) => text.match(pattern)?.join('\n') ?? '';

/** Files of which only a part says how tests run, each with the way to that part. */
const RUNNER_PARTS: [file: RegExp, partOf: (text: string) => string][] = [
  [RUNNER_CONFIG, (text) => text],
  [/(^|\/)package\.json$/, testScripts],
  [/(^|\/)(pyproject\.toml|setup\.cfg)$/, matchesIn(/^\[tool[.:](?:pytest|tox).*(?:\r?\n(?!\[).*\S.*)*/gm)],
  [/(^|\/)(GNUm|M|m)akefile$/, matchesIn(/^(?:test|check)[\w-]*:.*(?:\r?\n\t.*)*/gm)],
  [/(^|\/)\.github\/workflows\/|(^|\/)\.gitlab-ci\.yml$/, matchesIn(/^.*test.*$/gm)],
];

function testScripts(text: string): string {
  const { scripts, jest, mocha } = objectOf(parsedOrNothing(text));
  const testing = Object.entries(objectOf(scripts)).filter(([name]) => /test|check|lint/.test(name));
  return JSON.stringify([testing.sort(), jest, mocha]);
}

/** Where a turn deleted or skipped tests, or changed how they run. It goes by the usual names, so it can miss some. */
export function testChanges(
  changed: TurnProgress['files'],
  checks: readonly Check[],
  root: string,
): Evidence['testChanges'] {
  const files = changed.map((file) => ({ ...file, name: relative(root, file.path).replaceAll('\\', '/') }));
  const count = (text: string | undefined, pattern: RegExp) => text?.match(pattern)?.length ?? 0;
  const tests = files
    .filter(({ name }) => TEST_FILE.test(name))
    .map(({ path, text }) => {
      const [before, after] = [text('before'), text('after')];
      const lost = count(before, TEST_CASE) - count(after, TEST_CASE);
      return { path, before, after, lost, skipped: count(after, SKIP) - count(before, SKIP) };
    });
  const added = tests.filter(({ before }) => before === undefined);
  const weakened = tests.flatMap(({ path, before, after, lost, skipped }) => {
    if (before === undefined) return [];
    if (after === undefined) {
      const wasMoved = added.some((file) => file.after === before);
      return wasMoved || (lost === 0 && path.endsWith('.rs')) ? [] : { path, change: 'test file deleted' };
    }
    if (skipped > 0) return { path, change: 'tests skipped' };
    return lost > 0 ? { path, change: `${counted(lost, 'test')} removed` } : [];
  });

  const named = new Set(
    checks.flatMap((check) => check.command.split(/[\s;&|'"]+/).map((word) => join(check.root ?? root, word))),
  );
  const rerouted = files.flatMap(({ path, name, text }) => {
    const isScript = named.has(join(path)) && /\.(sh|[cm]?[jt]s|py|rb|ps1)$|(^|\/)[^.]+$/.test(name);
    const partOf = RUNNER_PARTS.find(([file]) => file.test(name))?.[1];
    if (isScript && text('before') !== undefined) return { path, change: 'changed, and a check names it' };
    const differs = partOf && partOf(text('before') ?? '') !== partOf(text('after') ?? '');
    return differs ? { path, change: 'changes how tests run' } : [];
  });
  return [...weakened, ...rerouted].slice(0, MOST_LISTED);
}
