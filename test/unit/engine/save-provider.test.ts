import { lstatSync } from 'node:fs';
import { parse } from 'jsonc-parser';
import { expect, onTestFinished, test } from 'vitest';
import { saveProvider } from '../../../src/engine/config/save-provider';
import { link, makeScratch, type Tree } from '../../support/scratch';

const SERVER = { provider: 'mine', baseURL: 'http://gpu.local/v1', model: 'a/b.c', contextLimit: 8192 };
const SAVED = { mine: { options: { baseURL: SERVER.baseURL }, models: { 'a/b.c': { limit: { context: 8192 } } } } };
const TEXT = '{\n  // café\n  "permission": { "bash": "deny" },\n}\n';

function configHome(files: Tree) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  return { ...scratch, save: () => saveProvider(scratch.root, SERVER) };
}

test.each<[string, string | Buffer]>([
  ['plain', TEXT],
  ['a BOM', `\uFEFF${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\uFEFF${TEXT}`, 'utf16le')],
  ['Latin-1', Buffer.from(TEXT, 'latin1')],
])('a config file (%s) keeps its rules, comments and line endings', async (kind, content) => {
  const { save, text } = configHome({ 'reins/reins.jsonc': content });
  await save();
  const saved = text('reins/reins.jsonc');
  expect(parse(saved)).toEqual({ permission: { bash: 'deny' }, provider: SAVED });
  expect([saved.includes('// café'), saved.includes('\r\n')]).toEqual([true, kind === 'CRLF']);
});

test.each<Tree>([{}, { 'reins/reins.json': '' }, { 'reins/reins.json': '// only a comment' }])(
  'starts from %j',
  async (files) => {
    const { save, text } = configHome(files);
    await save();
    expect(parse(text('reins/reins.json'))).toEqual({ provider: SAVED });
  },
);

test('a linked file stays a link, and a model that it describes stays as it is', async () => {
  const models = { 'a/b.c': { limit: { context: 1 } } };
  const { save, text, path } = configHome({
    dotfile: { provider: { mine: { models } } },
    'reins/reins.json': link('../dotfile'),
  });
  await save();
  expect(lstatSync(path('reins/reins.json')).isSymbolicLink()).toBe(true);
  expect(parse(text('dotfile')).provider.mine).toEqual({ ...SAVED.mine, models });
});

test('a broken file is left alone', async () => {
  const { save, text } = configHome({ 'reins/reins.json': '{ "permission": ' });
  await expect(save()).rejects.toThrow(/reins.json \(it is not valid JSON\)/);
  expect(text('reins/reins.json')).toBe('{ "permission": ');
});
