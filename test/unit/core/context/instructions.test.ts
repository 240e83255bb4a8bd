import { expect, onTestFinished, test } from 'vitest';
import { instructionsForFile, standingInstructions } from '../../../../src/core/context/instructions';
import { nodeDisk as disk } from '../../../../src/node/disk';
import { configured } from '../../../support/config';
import { link } from '../../../support/scratch';
import { serveOnLoopback } from '../../../support/servers/loopback';

async function textsOf({ workspace, source }: ReturnType<typeof configured>) {
  const all = await standingInstructions({ workspace, disk, config: source.current(), fetch });
  return all.sections
    .join('\n\n')
    .split(/\n*Instructions from .*:\n/)
    .slice(1);
}

const FILES = {
  '../home/.config/reins/AGENTS.md': 'user',
  '../home/.claude/CLAUDE.md': 'unused',
  '.git/HEAD': '',
  'AGENTS.md': Buffer.from('\uFEFFtop\r\n', 'utf16le'),
  'CLAUDE.md': 'unused',
  'pkg/CLAUDE.md': 'root',
  'pkg/a/AGENTS.md': 'a',
  'pkg/a/b/CLAUDE.md': 'b',
};

test('the user’s come first, then each folder’s down to the root', async () => {
  expect(await textsOf(configured(FILES, { folder: 'pkg' }))).toEqual(['user', 'top', 'root']);
});

test('a subfolder’s come with a file in it, once', () => {
  const { workspace, path } = configured(FILES, { folder: 'pkg' });
  const found = (file: string, ...known: string[]) =>
    instructionsForFile({ workspace, disk, path: path(file), known: new Set(known.map(path)) }).map(({ text }) => text);
  expect(found('pkg/a/b/x.ts')).toEqual(['a', 'b']);
  expect(found('pkg/a/b/x.ts', 'pkg/a/AGENTS.md')).toEqual(['b']);
  expect([found('pkg/x.ts'), found('pkg/a/AGENTS.md'), found('x.ts')]).toEqual([[], [], []]);
});

test('a folder that is not trusted gives none', async () => {
  const scratch = configured(FILES, { folder: 'pkg', projectConfig: false });
  const { workspace, path, source } = scratch;
  expect(await textsOf(scratch)).toEqual(['user']);
  expect(
    instructionsForFile({ workspace, disk, path: path('pkg/a/x'), known: new Set(), config: source.current() }),
  ).toEqual([]);
});

test('AGENTS.md may be a link to prose, but not to a secret', async () => {
  expect(await textsOf(configured({ 'docs/x.md': 'prose', 'AGENTS.md': link('docs/x.md') }))).toEqual(['prose']);
  expect(await textsOf(configured({ '.env': 'KEY=1', 'AGENTS.md': link('.env') }))).toEqual([]);
});

test('config lists paths, globs and addresses; each is included once and fetched once', async () => {
  let requests = 0;
  const server = await serveOnLoopback((request, response) => {
    requests++;
    response.writeHead(request.url === '/gone' ? 404 : 200).end('remote');
  });
  onTestFinished(server.close);
  const scratch = configured({
    'reins.json': {
      instructions: ['AGENTS.md', 'docs/**/*.{md,mdc}', '~/mine.md', 'absent.md', server.url, `${server.url}/gone`],
    },
    'AGENTS.md': 'agents',
    'docs/a.md': 'a',
    'docs/x/b.mdc': 'b',
    'docs/c.txt': 'unused',
    'docs/key.md': link('../reins.json'),
    'docs/node_modules/d.md': 'unused',
    '../home/mine.md': 'x'.repeat(70_000),
  });
  const expected = [
    'agents',
    'a',
    'b',
    `${'x'.repeat(64_000)}\n[The rest is left out.]`,
    'remote',
    '[They could not be fetched: HTTP 404.]',
  ];
  expect([await textsOf(scratch), await textsOf(scratch)]).toEqual([expected, expected]);
  expect(requests).toBe(2);
});
