import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { proposeChecks, writeChecks } from '../../../src/engine/config/project-checks';
import { makeScratch } from '../../support/scratch';

function project(files) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  return scratch;
}

const TASKS = `\uFEFF{ // comment\r\n "tasks": [
  { "label": "unit", "type": "shell", "command": "ctest", "args": ["-R", "a b"], "group": { "kind": "test" },
    "options": { "cwd": "\${workspaceFolder}/build" } },
  { "type": "npm", "script": "watch", "group": "build", "isBackground": true },
  { "label": "one", "command": "gcc \${file}", "group": "build" },
  { "label": "deploy", "command": "./deploy" },
]}`;

test.each([
  [{ 'package.json': { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }, []],
  [{ 'package.json': { scripts: { test: 'jest', lint: 'x' } }, 'yarn.lock': '' }, ['yarn run lint', 'yarn test']],
  [{ 'package.json': { scripts: { build: 'tsc -p . -w', test: 'npm test -w api' } } }, ['npm test']],
  [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }, ['uv run pytest']],
  [{ 'Cargo.toml': '', 'go.mod': '' }, ['cargo test', 'go vet ./...', 'go test ./...']],
  [{ Makefile: 'build := 1\r\ntest: all\r\n\t./t\r\n' }, ['make test']],
  [{ '.vscode/tasks.json': TASKS }, ["cd ./build && ctest -R 'a b'"]],
])('proposals for %j', (files, commands) => {
  const proposed = proposeChecks(project(files).root, []);
  expect(proposed.map(({ command }) => command)).toEqual(commands);
  expect(new Set(proposed.map(({ name }) => name)).size).toBe(commands.length);
});

test('saving keeps comments and line endings, and leaves a broken file alone', async () => {
  const checks = [{ name: 'test', command: 'make test' }];
  const file = await writeChecks(
    project({ 'reins.jsonc': '{\r\n  // mine\r\n  "model": "a/b"\r\n}\r\n' }).root,
    checks,
  );
  expect(readFileSync(file, 'utf8')).toBe(
    '{\r\n  // mine\r\n  "model": "a/b",\r\n  "checks": {\r\n    "test": "make test"\r\n  }\r\n}\r\n',
  );
  await expect(writeChecks(project({ 'reins.json': '{ "a"' }).root, checks)).rejects.toThrow('not valid JSON');
});
