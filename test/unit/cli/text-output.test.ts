import { expect, onTestFinished, test, vi } from 'vitest';
import { textOutput } from '../../../src/cli/run/text-output';

test('a silent run says what it waits for, and a reply that streams does not', () => {
  vi.useFakeTimers();
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    stderr.mockRestore();
    vi.useRealTimers();
  });
  const output = textOutput(() => 'ses_1');
  const show = (activity) => output.event({ type: 'state', changed: { activity } });
  show({ kind: 'working', since: Date.now(), waitsFor: 'local/slow' });
  vi.advanceTimersByTime(50_000);
  output.event({ type: 'delta', part: 'reasoning', text: 'Hm' });
  vi.advanceTimersByTime(20_000);
  show({ kind: 'idle' });
  vi.advanceTimersByTime(60_000);
  expect(stderr.mock.calls).toEqual([['Waiting for local/slow (30 s).\n']]);
});
