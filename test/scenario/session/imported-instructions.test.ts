import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { link, type Tree } from '../../support/scratch';
import { call, say } from '../../support/scripted-model';

const read = (filePath: string) => call('read', { filePath });

async function prompted(files: Tree, userConfig = {}) {
  const s = await scenario({ files, userConfig });
  await s.run([say('Done.')]);
  const notes = s.session.entries.flatMap((entry) => (entry.type === 'note' ? entry.text : []));
  return { ...s, notes, sent: s.model.requests[0]?.raw ?? '' };
}

const ALWAYS = {
  'CLAUDE.md': 'See @docs/a.md. Not `@docs/no.md`.\n<!-- NOT-COMMENT -->\n```\n@docs/no.md\n```\n',
  'docs/a.md': 'IS-1 @b.md',
  'docs/b.md': 'IS-2 @a.md',
  'docs/no.md': 'NOT-CODE',
  'CLAUDE.local.md': 'IS-3',
  '.claude/rules/deep/a.md': 'IS-4',
  '.github/copilot-instructions.md': 'IS-5',
  '.github/instructions/a.instructions.md': '---\napplyTo: "**"\n---\nIS-6',
  '.github/instructions/b.instructions.md': 'NOT-AUTOMATIC',
  '.cursorrules': 'IS-7',
  '.cursor/rules/a.mdc': '\uFEFF---\r\ndescription:\r\nglobs: *.ts\r\nalwaysApply: true\r\n---\r\nIS-8',
  '.cursor/rules/b.mdc': '---\ndescription: IS-9\nglobs:\nalwaysApply: false\n---\nNOT-PICKED',
  '.clinerules/a.txt': 'IS-10',
  '.clinerules/never.md': '---\npaths: []\n---\nNOT-EVER',
  '.clinerules/workflows/a.md': 'NOT-WORKFLOW',
};

test('standing instructions come from every product, and the meter has their cost', async () => {
  const { sent, session } = await prompted(ALWAYS);
  expect(sent.match(/(IS|NOT)-\w+/g)?.sort()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map((n) => `IS-${n}`).sort());
  expect(session.state.context.instructions).toContainEqual({ file: '.cursorrules', tokens: 2 });
  expect((await prompted(ALWAYS, { import: false })).sent).not.toMatch(/IS-\d/);
});

test('an import brings in no secret, no denied file and nothing from outside', async () => {
  const { sent, notes } = await prompted({
    'CLAUDE.md': '@.env @vault.md @../outside/a.md @door.md',
    '.claude/settings.json': { permissions: { deny: ['Read(vault.md)'] } },
    '.env': 'HIDDEN',
    'vault.md': 'HIDDEN',
    '../outside/a.md': 'HIDDEN',
    '../outside/b.md': 'HIDDEN',
    'door.md': link('../outside/b.md'),
  });
  expect(sent).not.toContain('HIDDEN');
  expect(notes).toHaveLength(4);
});

test('text that stands in two files is sent once', async () => {
  const shared = 'SHARED: run the whole test suite before you say that a change works.';
  const { sent } = await prompted({
    'AGENTS.md': `# A\n\n${shared}\n`,
    '.cursorrules': `${shared}\r\n\r\nOWN`,
    '.clinerules': `# A\n\n${shared}`,
  });
  expect(sent.match(/SHARED|OWN|\.clinerules/g)).toEqual(['SHARED', 'OWN']);
});

test.each([
  ['.cursor/rules/a.mdc', 'globs: **/*.{ts,tsx}, *.js'],
  ['.cursor/rules/a.mdc', 'globs: ["*.ts", "*.js"]\nalwaysApply: false'],
  ['.claude/rules/a.md', 'paths:\n  - "src/**/*.ts" # code\n  - "*.md"'],
  ['.github/instructions/a.instructions.md', "applyTo: 'lib/**,src/**/*.ts'"],
])('%s with %s comes with the first file that it is for', async (file, head) => {
  const s = await scenario({ files: { [file]: `---\n${head}\n---\nSCOPED`, 'src/a.md': '', 'src/a.ts': '' } });
  const steps = [read('src/a.md'), call('write', { filePath: 'src/b.ts', content: '1' }), read('src/a.ts')];
  await s.run(steps);
  expect(steps.map((step) => s.result(step).output.includes('SCOPED'))).toEqual([false, true, false]);
});

test('only the first chat in a project is told what was found', async () => {
  const permissions = { deny: ['Bash(rm:*)'], allow: ['Bash(make)'] };
  const s = await scenario({ files: { '.claude/settings.json': { permissions, model: 'opus' } } });
  const notes = [];
  for (const { start, session } of [s, s.open()]) {
    await start([say('Hello.')]);
    await session.idle();
    notes.push(session.entries.flatMap((entry) => (entry.type === 'note' ? entry.text : [])));
  }
  const found = '1 deny rule in force; 1 allow rule waiting for you; "model" not supported';
  expect(notes).toEqual([[expect.stringContaining(found)], []]);
});

test('doctor counts rules as they were written, and an allow that waits names both ways to confirm it', async () => {
  const permissions = { deny: ['Read(./secret)', 'Bash(rm:*)'], allow: ['Bash(make)'] };
  const s = await scenario({ files: { '.claude/settings.json': { permissions } } });
  expect(await s.session.doctor({ prompt: false, unattended: true })).toContain('2 deny rules in force; 1 allow rule');
  const step = call('bash', { command: 'make' });
  await s.run([step], { autoApprove: false });
  expect(s.result(step).findings[0].reason).toMatch(/waits for "Reins: Review Project Config" or `reins confirm`/);
});
