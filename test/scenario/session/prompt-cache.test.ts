import { describe, expect, test } from 'vitest';
import { cacheBreaks } from '../../support/request-prefix';
import { scenario } from '../../support/scenario';
import { bash, call, contentOf, httpError, TEST_KEY } from '../../support/scripted-model';
import { mcpServerWith } from '../../support/servers/mcp';
import { runSixtySteps } from '../../support/sixty-steps';

const systemOf = (s) => contentOf(s.model.requests.at(-1).body.messages[0]);
const notesOf = (s) =>
  s.model.requests
    .at(-1)
    .body.messages.map(contentOf)
    .filter((text) => text.startsWith('Reins: '));

async function onTrunk(setting = {}) {
  const s = await scenario({ files: { 'AGENTS.md': 'Use tabs.', 'CLAUDE.local.md': 'Be brief.' }, ...setting });
  s.shell('git init -q -b trunk');
  return { ...s, ...s.open() };
}

describe('a change reaches the model as one appended note', () => {
  test('within a turn', async () => {
    const s = await onTrunk();
    await s.run([bash('git checkout -q -b side'), bash('echo Use spaces. > AGENTS.md'), bash('true')]);
    expect(notesOf(s)).toEqual([expect.stringContaining('on branch side'), expect.stringMatching(/Use spaces\.$/)]);
    expect(notesOf(s).join()).not.toContain('Be brief.');
    expect(cacheBreaks(s.model.requests)).toEqual([]);
  });

  test.each(['a later turn', 'a reopened session'])('in %s', async (where) => {
    const s = await onTrunk();
    const next = () => (where === 'a later turn' ? s : s.open(s.session.id)).run([]);
    await s.run([]);
    s.shell('git checkout -q -b side && echo Use spaces. > AGENTS.md && rm CLAUDE.local.md');
    await next();
    await next();
    expect(notesOf(s)).toEqual([
      expect.stringMatching(/on branch side.*Use spaces.*CLAUDE.local.md:\n\(These no longer apply/s),
    ]);
    s.shell('git checkout -q -b trunk');
    await next();
    expect(notesOf(s)[1]).toContain('on branch trunk');
    expect(cacheBreaks(s.model.requests)).toEqual([]);
  });

  test('where the instructions are new', async () => {
    const s = await scenario();
    await s.run([bash('echo Use spaces. > AGENTS.md')]);
    expect(notesOf(s)).toEqual([expect.stringContaining('Use spaces.')]);
    expect(cacheBreaks(s.model.requests)).toEqual([]);
  });
});

test('a key in the instructions is not logged, and is no change', async () => {
  const s = await scenario({ files: { 'AGENTS.md': `The key is ${TEST_KEY}.` } });
  await s.run([bash('true')]);
  await s.open(s.session.id).run([]);
  expect([notesOf(s), cacheBreaks(s.model.requests)]).toEqual([[], []]);
  expect(JSON.stringify(s.session.entries)).not.toContain(TEST_KEY);
});

test('the very request that follows a compaction has the change in its system prompt', async () => {
  const s = await onTrunk();
  const overflow = httpError(400, { message: 'prompt is too long' });
  await s.run([bash('echo Use spaces. > AGENTS.md'), bash('seq 1500'), bash('seq 1501'), overflow]);
  expect(s.model.asides).toHaveLength(1);
  expect(systemOf(s)).toContain('Use spaces.');
  await s.open(s.session.id).run([]);
  expect(cacheBreaks(s.model.requests)).toEqual([4]);
});

test('a switch of agent brings the system prompt up to date, and overrules older notes', async () => {
  const s = await onTrunk();
  await s.run([bash('echo Use spaces. > AGENTS.md')]);
  s.shell('echo Use both. > AGENTS.md');
  await s.session.send({ type: 'choose', choices: { agent: 'debug' } });
  await s.run([]);
  expect(systemOf(s)).toContain('Use both.');
  expect(notesOf(s).at(-1)).toContain('replaces earlier notes');
});

test('instructions that were too long for the window can be shortened', async () => {
  const provider = { model: { limit: { context: 8000, output: 1000 } } };
  const s = await scenario({ files: { 'AGENTS.md': 'A rule. '.repeat(5000) }, provider });
  expect((await s.run([])).outcome).toBe('failed');
  s.shell('echo Use spaces. > AGENTS.md');
  expect((await s.run([])).outcome).toBe('done');
  expect(systemOf(s)).toContain('Use spaces.');
});

test('an MCP server that is added to config in mid-session costs the cache once', async () => {
  const { files, config } = mcpServerWith({ instructions: 'Search first.' });
  const s = await scenario({ files });
  await s.run([bash('true')]);
  s.writeUserConfig({ ...s.model.config(), ...config });
  await s.run([call('desk_find', {}), bash('true')]);
  expect(s.model.requests[2].tools).toContain('desk_find');
  expect(systemOf(s)).toContain('Search first.');
  expect(cacheBreaks(s.model.requests)).toEqual([2]);
});

test('of 60 steps, only a switch of agent and a compaction start the cache anew', async () => {
  const s = await scenario();
  const events = await runSixtySteps(s, (id) => s.open(id).session);
  expect([s.model.requests.length, s.model.asides.length]).toEqual([60, 1]);
  expect(cacheBreaks(s.model.requests)).toEqual(['a switch of agent', 'a compaction'].map((event) => events[event]));
  expect(s.model.requests[events['a late MCP server']].raw).toMatch(/desk_find.*Search the desk first/);
  expect(s.model.requests[events['a switch of agent']].tools).toContain('desk_find');
  expect(s.model.requests[events['a new branch']].raw).toContain('on branch side');
  expect(s.model.requests[events['a changed AGENTS.md']].raw).toContain('Use tabs.');
  expect(s.model.requests[events['reopened on another branch']].raw).toContain('on branch third');
});

describe('tools that cannot be used are not offered', () => {
  test('with no person, skill, editor or search', async () => {
    const s = await scenario();
    await s.run([]);
    const expected = 'read glob grep edit write bash job todowrite webfetch task switch_agent';
    expect(s.model.requests[0].tools.join(' ')).toBe(expected);
  });

  test('where the rules deny them', async () => {
    const permission = { edit: 'deny', bash: 'deny', webfetch: 'deny', task: { general: 'deny', explore: 'deny' } };
    const s = await scenario({ config: { permission } });
    await s.start([]);
    await s.session.idle();
    expect(s.model.requests[0].tools.join(' ')).toBe('read glob grep todowrite question switch_agent');
  });
});
