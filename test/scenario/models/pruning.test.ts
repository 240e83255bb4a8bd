import { expect, test } from 'vitest';
import { cacheBreaks } from '../../support/request-prefix';
import { scenario } from '../../support/scenario';
import { call, contentOf } from '../../support/scripted-model';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const page = (at: number, lines = 400) =>
  Array.from({ length: lines }, (_, line) => `page ${at}, line ${line} of some text`).join('\n');
const pages = (count: number, lines?: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}.txt`, page(at, lines)]));
const reads = (count: number) => Array.from({ length: count }, (_, at) => call('read', { filePath: `p${at}.txt` }));
const inWindow = (files, context = 32_000) =>
  scenario({
    files,
    provider: { model: { limit: { context, output: 2000 }, modalities: { input: ['text', 'image'] } } },
    server: { contextTokens: context },
  });
const lastSent = (s) => s.model.requests.at(-1).raw;

test('large old results are cut in place of a compaction, and stay so in a reopened session', async () => {
  const s = await inWindow(pages(9));
  const script = reads(9);
  expect((await s.run(script)).outcome).toBe('done');
  await s.open(s.session.id).run([]);

  expect(s.model.asides).toEqual([]);
  expect(cacheBreaks(s.model.requests)).toHaveLength(1);
  expect(lastSent(s)).toMatch(/page 0, line 0 .*no longer sent whole/);
  expect(lastSent(s)).not.toContain('page 0, line 200 ');
  expect(lastSent(s)).toContain('page 8, line 200 ');
  for (const [at, step] of script.entries()) {
    expect(s.model.resultOf(step)).toContain(`page ${at}, line 200 `);
    expect(s.result(step).output).toContain(`page ${at}, line 200 `);
  }
});

test('nothing is cut while there is room', async () => {
  const s = await inWindow(pages(9), 200_000);
  await s.run(reads(9));
  expect(cacheBreaks(s.model.requests)).toEqual([]);
});

test("a skill and a folder's instructions stay whole", async () => {
  const skill = `---\nname: deploy\ndescription: Deploys\n---\n${page(77, 300)}`;
  const files = { '.reins/skills/deploy/SKILL.md': skill, 'pkg/AGENTS.md': page(88, 300), 'pkg/a.txt': 'a' };
  const s = await inWindow({ ...pages(14), ...files }, 64_000);
  await s.run([call('skill', { name: 'deploy' }), call('read', { filePath: 'pkg/a.txt' }), ...reads(14)]);
  expect(s.model.asides).toEqual([]);
  for (const kept of ['no longer sent whole', 'page 77, line 150 ', 'page 88, line 150 '])
    expect(lastSent(s)).toContain(kept);
});

test('old images go, and those of the latest message stay', async () => {
  const s = await inWindow({});
  const attachments = Array(4).fill({ kind: 'image', label: 'shot', mediaType: 'image/png', base64: PNG });
  for (const turn of [1, 2, 3, 4, 5]) await s.run([], { prompt: { text: `Look ${turn}.`, attachments } });
  const { messages } = s.model.requests.at(-1).body;
  const imagesIn = (message) => JSON.stringify(message).split(PNG).length - 1;
  expect(s.model.asides).toEqual([]);
  expect([imagesIn(messages[1]), imagesIn(messages.at(-1))]).toEqual([0, 4]);
  expect(contentOf(messages[1])).toMatch(/^Look 1\.\n\n\[The images .* no longer sent/);
});

test('where cutting frees too little, the conversation is compacted', async () => {
  const s = await inWindow({ ...pages(30, 100), 'p0.txt': page(0) });
  expect((await s.run(reads(30))).outcome).toBe('done');
  expect(s.model.asides.length).toBeGreaterThan(0);
  expect(s.model.sent()).not.toContain('no longer sent whole');
});

test('a later summary is written from the results as they were', async () => {
  const s = await inWindow(pages(9));
  await s.run(reads(9));
  await s.session.send({ type: 'compact' });
  await s.session.idle();
  expect(s.model.asides[0]?.raw).toContain('page 0, line 30 ');
  expect((await s.run([])).outcome).toBe('done');
});
