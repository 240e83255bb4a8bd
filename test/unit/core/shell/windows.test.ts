import { describe, expect, test } from 'vitest';
import type { Disk } from '../../../../src/core/base/disk';
import { describeShell } from '../../../../src/core/shell/description';
import { refuseDeviceNames } from '../../../../src/core/shell/device-names';
import { nodeDisk } from '../../../../src/node/disk';
import { invocationOf } from '../../../../src/node/shell/invocation';
import { findShell } from '../../../../src/node/shell/programs';

const env = {
  Path: 'C:\\work\\bin;.;C:\\Windows\\System32;D:\\Tools\\Git\\cmd;C:\\pwsh',
  ProgramFiles: 'C:\\Program Files',
  LOCALAPPDATA: 'C:\\Users\\me\\AppData\\Local',
  SystemRoot: 'C:\\Windows',
};

function shellAmong(files: string[]) {
  const info: Disk['info'] = (path) => (files.includes(path) ? { kind: 'file', size: 1, version: '' } : undefined);
  return findShell({ env, platform: 'win32', roots: ['C:\\work'] }, { ...nodeDisk, info });
}

const BUILT_IN = 'C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe';

describe('the shell that is chosen is the one that is described and started', () => {
  test.each([
    [['C:\\Program Files\\Git\\bin\\bash.exe', 'C:\\pwsh\\pwsh.exe'], 'bash', 'Git Bash'],
    [['D:\\Tools\\Git\\bin\\bash.exe', 'D:\\Tools\\Git\\cmd\\git.exe'], 'bash', 'Git Bash'],
    [['C:\\Users\\me\\AppData\\Local\\Programs\\Git\\bin\\bash.exe'], 'bash', 'Git Bash'],
    [['C:\\pwsh\\pwsh.exe', 'C:\\Windows\\System32\\bash.exe'], 'powershell', 'PowerShell 7'],
    [[BUILT_IN, 'C:\\work\\bin\\pwsh.exe'], 'powershell', 'Windows PowerShell 5.1'],
  ])('%j', (files, dialect, name) => {
    const shell = shellAmong(files);
    expect(shell).toEqual({ dialect, program: files[0] });
    const setting = { sandbox: { state: 'off' }, readOnly: false, allowedHosts: [], platform: 'win32' } as const;
    expect(describeShell({ ...setting, info: { ...shell, kind: 'stateless' } })).toContain(`in ${name}`);

    const line = 'echo "a\\"b" %PATH% \\\\';
    const started = invocationOf(line, shell, {}, 'win32');
    expect([started.file, started.env.REINS_LINE?.split('\n')[0]]).toEqual([files[0], line]);
    expect(started.args.join(' ')).not.toContain('%PATH%');
  });
});

test('PowerShell is told to write UTF-8 and not to prompt', () => {
  const { args } = invocationOf('dir', shellAmong([]), {}, 'win32');
  expect(args.join(' ')).toMatch(/-NoProfile -NonInteractive .*OutputEncoding = \[Text.UTF8Encoding\]/);
});

describe('reserved names in Git Bash', () => {
  test.each([
    'ls absent 2>nul',
    'a > NUL',
    'a >> "out/Con.txt"',
    'a &>aux',
    'echo "$(a 2> nul)"',
    'a | tee lpt1',
    '(a) >nul',
  ])('refuses %s', (line) => expect(refuseDeviceNames(line)).rejects.toThrow('/dev/null'));
  test.each(['a 2>/dev/null', 'echo "2>nul"', 'grep nul a > null.txt', 'cmd //c "dir 2>nul"', 'rm ./nul', 'a > con/b'])(
    'accepts %s',
    (line) => expect(refuseDeviceNames(line)).resolves.toBeUndefined(),
  );
});
