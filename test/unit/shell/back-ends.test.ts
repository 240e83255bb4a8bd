import { expect, test } from 'vitest';
import { BackEnds } from '../../../src/core/shell/back-ends';
import type { Shell, ShellFacts } from '../../../src/core/shell/shell';

function standIn(kind: ShellFacts['kind']) {
  const state: { host?: string; unusable?: string; closed?: boolean } = {};
  const shell: Shell = {
    facts: () => ({ kind, dialect: 'bash', program: 'bash', folder: '/', env: {}, host: state.host }),
    ready: async () => (state.unusable ? { unusable: state.unusable } : undefined),
    start: () => expect.unreachable('choosing a shell runs nothing'),
    async close() {
      state.closed = true;
    },
  };
  return { shell, state };
}

function setUp() {
  const terminal = standIn('terminal');
  const backEnds = new BackEnds(
    standIn('stateless').shell,
    () => terminal.shell,
    () => {},
  );
  async function open(wanted: ShellFacts['kind'], reply = 'a') {
    const { shell, notice } = await backEnds.open(wanted, { signal: new AbortController().signal, reply });
    return [shell.facts().kind, notice];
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
