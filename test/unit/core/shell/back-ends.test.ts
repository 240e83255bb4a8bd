import { expect, test } from 'vitest';
import { BackEnds } from '../../../../src/core/shell/back-ends';
import type { Shell, ShellInfo } from '../../../../src/core/shell/shell';
import type { Entry } from '../../../../src/protocol/entries';

function standIn(kind: ShellInfo['kind']) {
  const state: { host?: string; unusable?: string; closed?: boolean } = {};
  const shell: Shell = {
    info: () => ({ kind, dialect: 'bash', program: 'bash', folder: '/', env: {}, host: state.host }),
    ready: async () => (state.unusable ? { unusable: state.unusable } : undefined),
    start: () => expect.unreachable('choosing a shell runs nothing'),
    async close() {
      state.closed = true;
    },
  };
  return { shell, state };
}

function setUp(history: Entry[] = []) {
  const terminal = standIn('terminal');
  const backEnds = new BackEnds(
    standIn('stateless').shell,
    () => terminal.shell,
    () => {},
    () => history,
  );
  async function open(wanted: ShellInfo['kind'], reply = 'a') {
    const { shell, notice } = await backEnds.open(wanted, { signal: new AbortController().signal, reply });
    return [shell.info().kind, notice];
  }
  return { backEnds, open, terminal: terminal.state };
}

test('a fall-back is told once, and lasts until the user picks the terminal again', async () => {
  const { backEnds, open, terminal } = setUp();
  terminal.unusable = 'no pty';
  expect(await open('terminal')).toEqual(['stateless', expect.stringContaining('cannot be used (no pty)')]);
  expect(terminal.closed).toBe(true);
  terminal.unusable = undefined;
  expect(await open('terminal')).toEqual(['stateless', undefined]);
  backEnds.retryTerminal();
  expect(await open('terminal')).toEqual(['terminal', undefined]);
});

test.each(['switched', 'fell back'])('after it %s from another host, no call of that reply runs here', async (how) => {
  const { open, terminal } = setUp();
  await open('terminal');
  terminal.host = 'build';
  terminal.unusable = how === 'fell back' ? 'gone' : undefined;
  const wanted = how === 'switched' ? 'stateless' : 'terminal';
  await expect(open(wanted, 'b')).rejects.toThrow('no longer on build');
  await expect(open(wanted, 'b')).rejects.toThrow('no longer on build');
  expect((await open(wanted, 'c'))[0]).toBe('stateless');
});

const ranOn = (host?: string) =>
  ({ type: 'result', display: { kind: 'command', command: 'ls', truncated: false, host } }) as Entry;

test.each(['terminal', 'stateless'] as const)(
  'a session reopened while on a host runs no call of the first reply (%s)',
  async (kind) => {
    const { open } = setUp([ranOn(), ranOn('build')]);
    await expect(open(kind, 'a')).rejects.toThrow('connection to build has ended');
    await expect(open(kind, 'a')).rejects.toThrow('connection to build has ended');
    expect(await open(kind, 'b')).toEqual([kind, undefined]);
    expect(await setUp([ranOn('build'), ranOn()]).open(kind)).toEqual([kind, undefined]);
  },
);

test('a reopened session is told once that its jobs have ended', async () => {
  const { open } = setUp([{ type: 'result', display: { kind: 'command', command: 'serve', job: 'job-1' } } as Entry]);
  expect(await open('stateless')).toEqual(['stateless', 'This session was reopened, so its earlier jobs have ended.']);
  expect(await open('stateless')).toEqual(['stateless', undefined]);
});

test('a check runs in a reopened session, and leaves the news to the next command', async () => {
  const { backEnds, open } = setUp([ranOn('build')]);
  const { shell } = await backEnds.open('terminal', { signal: new AbortController().signal, runsCheck: true });
  expect(shell.info().kind).toBe('terminal');
  await expect(open('terminal')).rejects.toThrow('connection to build has ended');
});
