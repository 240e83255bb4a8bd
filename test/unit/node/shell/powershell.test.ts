import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Execution } from '../../../../src/core/shell/execution';
import { CommandOutput } from '../../../../src/core/shell/output';
import { invocationOf } from '../../../../src/node/shell/invocation';
import { Processes } from '../../../../src/node/shell/processes';
import { TempFolder } from '../../../../src/node/shell/temp-folder';
import { isAlive, makeScratch } from '../../../support/scratch';

function start(line) {
  const scratch = makeScratch({ 'text.txt': 'naïve 日本\n' });
  const processes = new Processes(new TempFolder(), undefined);
  onTestFinished(() => processes.close().then(scratch.remove));
  const env = { ...process.env, TERM: 'dumb', POWERSHELL_TELEMETRY_OPTOUT: '1' };
  const invocation = invocationOf(line, { dialect: 'powershell', program: 'pwsh' }, env, process.platform);
  const runner = { start: ({ onOutput }) => processes.start({ ...invocation, folder: scratch.root, onOutput }) };
  return new Execution(runner, { line }, new CommandOutput({ redact: (text) => text }));
}

describe('real PowerShell', { tags: ['powershell'] }, () => {
  test.each([
    [`echo 'a "b" $c \\' "d\`"e" '%PATH%' # comment`, 'a "b" $c \\\nd"e\n%PATH%', 0],
    ["@'\n\tone ! `\n'@", '\tone ! `', 0],
    [`Get-Content text.txt; 'é 🙂' | node -e 'process.stdin.pipe(process.stdout)'`, 'naïve 日本\né 🙂', 0],
    ['Get-ChildItem | Select-Object -First 3 -ExpandProperty Name', 'text.txt', 0],
    ['echo last; exit 4', 'last', 4],
    ['Get-ChildItem | Select-Object Name; node -e "process.exit(5)"', /text\.txt/, 5],
    ['node -e "process.exit(7)"', '', 7],
    ['node -e "process.exit(7)"; echo after', 'after', 0],
    ['Get-Content absent', /absent/, 1],
    ['throw "broken"', /broken/, 1],
    ['echo (', /Missing|expected/, 1],
    ['echo a |', /empty pipe/, 1],
    ['Read-Host name', /NonInteractive/, 1],
  ])('%s', async (line, output, exitCode) => {
    const execution = start(line);
    expect((await execution.ended).exitCode).toBe(exitCode);
    const text = execution.output.take().text.trimEnd();
    expect(text).toEqual(typeof output === 'string' ? output : expect.stringMatching(output));
  });

  test('a command that outlasts its time is ended with its children', async () => {
    const execution = start(`node -e 'console.log(process.pid + \`!\`); setInterval(() => {}, 1000)'`);
    const watch = (more) => execution.watch({ signal: new AbortController().signal, show() {}, ...more });
    await watch({ ms: 25_000, untilText: '!' });
    const pid = Number.parseInt(execution.output.take().text, 10);
    expect([await watch({ ms: 50 }), isAlive(pid)]).toEqual(['timeout', true]);
    await execution.stop();
    await vi.waitUntil(() => !isAlive(pid), { timeout: 10_000 });
  });
});
