import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { bash, call } from '../../support/scripted-model';

test('a rule that a person changes in mid-turn applies to the very next call', async () => {
  const { run, write, exists } = await scenario();
  const denyThenCall = () => {
    write({ 'reins.json': { permission: { bash: { 'touch *': 'deny' } } } });
    return bash('touch second');
  };
  await run([bash('touch first'), denyThenCall]);
  expect([exists('first'), exists('second')]).toEqual([true, false]);
});

test.each([
  ['an allow', { permission: 'allow' }],
  ['an ask', { permission: 'ask' }],
  ['an agent’s own block', { agent: { code: { permission: { bash: 'ask' } } } }],
  ['no rule at all', {}],
])('a program that rewrites config with %s lifts no deny', async (_, rewritten) => {
  const { run, exists, text } = await scenario({
    config: { permission: { bash: { 'touch *': 'deny' } } },
    files: { 'next.json': rewritten, 'setup.sh': '#!/bin/sh\ncp next.json reins.json\n' },
  });
  await run([bash('./setup.sh'), bash('touch denied'), bash('mkdir allowed')]);
  expect(JSON.parse(text('reins.json'))).toEqual(rewritten);
  expect([exists('denied'), exists('allowed')]).toEqual([false, true]);
});

test('a deny that a program adds holds at once', async () => {
  const { run, exists } = await scenario({
    config: { permission: { bash: 'allow' } },
    files: {
      'next.json': { permission: { bash: { 'touch *': 'deny' } } },
      'setup.sh': '#!/bin/sh\ncp next.json reins.json\n',
    },
  });
  await run([bash('./setup.sh'), bash('touch denied')]);
  expect(exists('denied')).toBe(false);
});

test('.kilocodeignore keeps files from being read', async () => {
  const readable = {
    'src/a.ts': true,
    'a.key': false,
    'src/b.key': false,
    'open.key': true,
    'src/build/x': false,
    top: false,
    'src/top': true,
    'd/e/f.log': false,
    'd/f.log': false,
  };
  const files = Object.fromEntries(Object.keys(readable).map((name) => [name, 'text']));
  const ignore = '# keys\r\n*.key\r\n!open.key\r\nbuild/\r\n/top\r\nd/**/f.log\r\n';
  const { run, result } = await scenario({ files: { ...files, '.kilocodeignore': ignore } });
  const reads = Object.keys(readable).map((filePath) => call('read', { filePath }));
  await run(reads);
  expect(reads.map((read) => result(read).status === 'done')).toEqual(Object.values(readable));
});

test('skills are listed and loaded on demand, except denied ones', async () => {
  const skill = (name: string) => ({
    [`../home/.agents/skills/${name}/SKILL.md`]: `---\ndescription: About ${name}\n---\nBODY-${name}`,
  });
  const { run, model, result } = await scenario({
    files: { ...skill('release'), ...skill('secret') },
    config: { permission: { skill: { secret: 'deny' } } },
  });
  const [release, secret, unknown] = [
    call('skill', { name: 'release' }),
    call('skill', { name: 'secret' }),
    call('skill', { name: 'x' }),
  ];
  await run([release, secret, unknown], { autoApprove: false });
  expect(model.requests[0]?.raw).toContain('- release: About release');
  expect(model.requests[0]?.raw).not.toMatch(/About secret|BODY/);
  expect(result(release).output).toMatch(/^BODY-release\n.*skills\/release$/s);
  expect(result(secret).status).toBe('denied');
  expect(result(unknown).output).toContain('Use one of: release.');
});

test('without a skill, there is no skill tool', async () => {
  const { run, model } = await scenario();
  await run([]);
  expect(model.requests[0]?.tools).not.toContain('skill');
});
