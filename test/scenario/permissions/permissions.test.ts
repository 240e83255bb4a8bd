import { describe, expect, test } from 'vitest';
import type { GrantScope } from '../../../src/protocol/permissions';
import { type Setting, scenario } from '../../support/scenario';
import { link } from '../../support/scratch';
import { bash, call, together } from '../../support/scripted-model';

const STRICT = { autoApprove: false };
const write = (filePath: string) => call('write', { filePath, content: 'x' });
const switchTo = (agent: string) => call('switch_agent', { agent, reason: 'It fits.' });
const delegate = (subagent_type: string) => call('task', { description: 'A part', prompt: 'Do it.', subagent_type });
const allowing = (...programs: string[]) => Object.fromEntries(programs.map((program) => [`${program} *`, 'allow']));

type Scene = Awaited<ReturnType<typeof scenario>>;

/** Runs each line as a step of its own, with nobody to approve, and returns how each ended. */
async function statusesOf(scene: Scene, lines: string[], options = STRICT) {
  const steps = lines.map((line) => bash(line));
  await scene.run(steps, options);
  return steps.map((step) => scene.result(step).status);
}

/** Answers the next request, with "Always" as proposed where a scope is given, and returns it. */
async function answerNext(scene: Pick<Scene, 'pending' | 'answer'>, scope?: GrantScope) {
  const [request] = await scene.pending();
  if (request?.kind !== 'approval') throw new Error('no approval is waiting');
  await scene.answer(request, scope ? { kind: 'always', grants: request.proposals, scope } : { kind: 'reject' });
  return request;
}

describe('what should not run does not', () => {
  test('an allowed first command does not carry the rest of the line, nor a line that does not parse', async () => {
    const scene = await scenario({ config: { permission: { bash: allowing('pwd') } } });
    const lines = [
      ...[' && ', '; ', ' || ', ' & ', '\n'].map((joint) => `pwd${joint}touch m`),
      'pwd $(touch m)',
      'pwd; fi',
    ];
    expect(new Set(await statusesOf(scene, lines))).toEqual(new Set(['rejected']));
    expect(scene.exists('m')).toBe(false);
  });

  test('a redirect is an edit, and a device name is refused with the right form', async () => {
    const scene = await scenario({
      config: { permission: { bash: allowing('date'), edit: { '*': 'allow', '*.txt': 'deny' } } },
    });
    const lines = ['date > stamp.txt', 'date >> ../outside/x', 'date > "$(pwd -P)/y"', 'ls absent 2>nul'];
    expect(await statusesOf(scene, lines)).toEqual(['denied', 'rejected', 'rejected', 'denied']);
    expect(['stamp.txt', '../outside/x', 'y', 'nul'].filter(scene.exists)).toEqual([]);
    expect(scene.model.requests.at(-1)?.raw).toContain('Use /dev/null');
  });

  test('denies and asks see through variables, global options and launchers', async () => {
    const rules = { '*': 'allow', 'git tag *': 'ask', 'git stash *': 'deny', 'touch *': 'deny' };
    const scene = await scenario({ config: { permission: { bash: rules } }, files: { wrap: '#!/bin/sh\n"$@"\n' } });
    const denied = ['git -C . stash', 'git --no-pager stash', 'echo m | xargs touch', 'env touch m', "sh -c 'touch m'"];
    expect(await statusesOf(scene, ['TZ=UTC git tag v0', ...denied])).toEqual([
      'rejected',
      ...denied.map(() => 'denied'),
    ]);
    expect(await statusesOf(scene, ['./wrap touch m'], { autoApprove: true })).toEqual(['rejected']);
    expect(scene.exists('m')).toBe(false);
  });

  test('a path rule holds for reads, edits and searches through any spelling', async () => {
    const rules = { '~/../project/priv/*': 'deny' };
    const scene = await scenario({
      config: { permission: { read: rules, edit: rules } },
      files: { 'priv/a': 'HIDDEN', way: link('priv/a') },
    });
    const steps = ['priv/a', './x/../priv/a', 'way'].flatMap((filePath) => [
      call('read', { filePath }),
      write(filePath),
    ]);
    await scene.run([...steps, delegate('explore'), call('grep', { pattern: 'HID' })]);
    expect(new Set(steps.map((step) => scene.result(step).status))).toEqual(new Set(['denied']));
    expect(scene.model.requests.map(({ raw }) => raw).join()).not.toContain('HIDDEN');
    expect(scene.text('priv/a')).toBe('HIDDEN');
  });

  test('a rule that can never win is warned of, and each denial names its rule', async () => {
    const scene = await scenario({
      config: { permission: { bash: { 'touch *': 'deny', '*': 'allow', 'rm *': 'deny' } } },
    });
    const step = bash('touch m && rm m');
    await scene.run([step]);
    expect(scene.session.services.config.current().warnings).toMatchObject([{ line: 4, message: /can never win/ }]);
    expect(scene.result(step).output).toContain(
      `bash "rm m" is denied by the rule bash "rm *": deny (${scene.path('reins.json')}:6)`,
    );
  });
});

describe('what is allowed does not ask', () => {
  test('chains, pipes, quoted operators, heredocs, harmless wrappers and discarded output', async () => {
    const scene = await scenario({
      config: { permission: { bash: { '*': 'ask', ...allowing('cd', 'ls', 'wc', 'grep', 'uname') } } },
      files: { 'lib/a': '', f: 'red\n' },
    });
    const lines = [
      'cd lib && ls | wc -l ../f -',
      'uname -s 2>&1',
      'uname -s 2>/dev/null',
      "grep -E 'red|blue;{x}' f",
      "wc -l <<'E'\na && b\nE",
      'NO_COLOR=1 timeout 9 uname -s',
    ];
    expect(await statusesOf(scene, lines)).toEqual(lines.map(() => 'done'));
  });
});

describe('agents', () => {
  const planning = (more?: object): Setting => ({ config: { permission: 'allow', default_agent: 'plan', ...more } });

  test('plan changes nothing through the shell, its subagents, or a switch in the same reply', async () => {
    const scene = await scenario(planning());
    const shell = [bash('printf x > a'), bash(`node -e 'require("fs").writeFileSync("b", "")'`)];
    await scene.run([
      ...shell,
      together(switchTo('code'), write('c')),
      delegate('general'),
      delegate('general'),
      write('d'),
    ]);
    expect(shell.map((step) => scene.result(step).status)).toEqual(['denied', 'rejected']);
    expect(['a', 'b', 'c', 'd'].filter(scene.exists)).toEqual([]);
    expect(scene.session.state.agent).toBe('plan');
  });

  test('visits to plan leave nothing behind', async () => {
    const scene = await scenario({ config: { permission: { edit: 'allow', switch_agent: 'allow' } } });
    await scene.run([...[1, 2, 3].flatMap(() => [switchTo('plan'), switchTo('code')]), write('a')], STRICT);
    expect(scene.exists('a')).toBe(true);
  });

  test('a coordinator without tools can delegate an edit', async () => {
    const agent = {
      boss: { permission: { edit: 'deny' } },
      worker: { mode: 'subagent', permission: { edit: 'allow' } },
    };
    const scene = await scenario({ config: { agent, default_agent: 'boss' } });
    await scene.run([write('own'), delegate('worker'), write('delegated')], STRICT);
    expect(['own', 'delegated'].filter(scene.exists)).toEqual(['delegated']);
  });
});

describe('"Always"', () => {
  test('on a chain saves only the exact destructive command', async () => {
    const scene = await scenario({ files: { 'one.tmp': '', 'two.tmp': '' } });
    await scene.start([bash('ls && rm one.tmp'), bash('rm two.tmp')]);
    expect((await answerNext(scene, 'session')).proposals).toEqual([
      { name: 'bash', pattern: 'rm one.tmp', choices: ['rm one.tmp'] },
    ]);
    expect((await answerNext(scene)).title).toBe('rm two.tmp');
    await scene.session.idle();
    expect(['one.tmp', 'two.tmp'].filter(scene.exists)).toEqual(['two.tmp']);
  });

  test('for edits beats no deny, and does not reach a read-only agent', async () => {
    const scene = await scenario({ config: { permission: { edit: { 'locked.md': 'deny' } } } });
    await scene.start([write('a.md'), write('b.md'), write('locked.md')]);
    await answerNext(scene, 'workspace');
    await scene.session.idle();
    const plan = scene.open();
    await plan.session.send({ type: 'choose', choices: { agent: 'plan' } });
    await plan.run([write('c.md')]);
    expect(['a.md', 'b.md', 'locked.md', 'c.md'].filter(scene.exists)).toEqual(['a.md', 'b.md']);
  });

  test.each([
    ['session', false],
    ['workspace', true],
  ] as const)('for the %s reaches another session: %s', async (scope, reaches) => {
    const scene = await scenario();
    await scene.start([bash('CI=1 timeout 9 mkdir a'), bash('mkdir b')]);
    await answerNext(scene, scope);
    await scene.session.idle();
    await scene.open().run([bash('mkdir c')], STRICT);
    expect(['a', 'b', 'c'].map(scene.exists)).toEqual([true, true, reaches]);
  });

  test('releases the other waiting requests that it covers, and no others', async () => {
    const scene = await scenario({ files: { '../outside/a': 'A', '../outside/b': 'B', '.env': 'T=1' } });
    const reads = ['../outside/a', '../outside/b', '.env'].map((filePath) => call('read', { filePath }));
    await scene.start([together(...reads)]);
    await scene.pending(3);
    await answerNext(scene, 'session');
    await expect.poll(() => scene.session.requests.length).toBe(1);
    expect((await answerNext(scene)).title).toBe('.env');
    await scene.session.idle();
    expect(reads.map((step) => scene.result(step).status)).toEqual(['done', 'done', 'rejected']);
  });
});
