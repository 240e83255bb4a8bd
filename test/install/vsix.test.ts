import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { buildId } from '../../scripts/lib/build-id.mjs';
import { installExtension } from '../../scripts/lib/code-server.mjs';
import { root, vsix } from '../../scripts/lib/paths.mjs';
import { BUILT_IN_AGENTS } from '../../src/core/agents/built-in';
import { scenario } from '../support/scenario';
import { contentOf, say } from '../support/scripted-model';

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const textOf = (files: string[]) => files.map((file) => readFileSync(file, 'utf8')).join('\n');

const profile = mkdtempSync(join(tmpdir(), 'reins-unpacked-'));
afterAll(() => rmSync(profile, { recursive: true }));
installExtension(profile, vsix);
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const unpacked = join(profile, 'extensions', `reins.reins-${manifest.version}`);
const names = filesIn(unpacked).map((file) => relative(unpacked, file));
const code = textOf(filesIn(unpacked).filter((file) => file.endsWith('.cjs')));

test("carries the sources' build id", () => {
  expect(code.includes(`\`${buildId()}\``)).toBe(true);
});

test('carries the prompt and tool texts that the sources send', async () => {
  const { run, model } = await scenario();
  await run([say('Done.')]);
  const { messages, tools } = model.requests[0]?.body ?? { messages: [] };
  const sent = [contentOf(messages[0]), JSON.stringify([tools, BUILT_IN_AGENTS])].join('\n').replaceAll('\\n', '\n');
  // A bundler re-quotes strings, and some sentences are put together at run time, so this compares plain phrases.
  const sources = textOf(filesIn(join(root, 'src')));
  const phrases = (sent.match(/[A-Za-z][\w ,]{20,}/g) ?? []).filter((phrase) => sources.includes(phrase));
  expect(phrases.length).toBeGreaterThan(50);
  expect(phrases.filter((phrase) => !code.includes(phrase))).toEqual([]);
});

test('holds every file that its manifest names, and the notices of what it bundles', () => {
  const named = JSON.stringify(manifest.contributes).match(/(?<="(\.\/)?)(media|dist)\/[^"]+/g) ?? [];
  expect(names).toEqual(expect.arrayContaining([...named, manifest.icon, 'dist/extension.cjs', 'LICENSE.txt']));
  const notices = readFileSync(join(unpacked, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['zod', 'preact', '@vscode/codicons']) expect(notices).toContain(`\n${name} `);
});

test('holds nothing of the demo, the tests or the command line', () => {
  expect(names.filter((name) => /^(dist\/cli|scripts|test|src|node_modules)|\.map$/.test(name))).toEqual([]);
  expect(/scripted (demo|model)/i.test(code)).toBe(false);
});
