import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { loginOf } from '../../../../src/node/terminal/ssh';

test.each([
  ['ssh box', 'box'],
  ['  ssh deploy@box.example;\n', 'box.example'],
  ['ssh -p 2222 -i ~/.ssh/key -A box 2>&1', 'box'],
  ['ssh box -p2222', 'box'],
  ['/usr/bin/ssh -o "User deploy" -J jump box', 'box'],
  ['ssh ssh://deploy@box:2222', 'box'],
])('%j logs in to %s', (line, host) => {
  expect(loginOf(line)?.host).toBe(host);
});

test.each([
  'ssh',
  'ssh box ls',
  'ssh box && ls',
  'ssh box; ls',
  'ssh box\nls',
  'cd app && ssh box',
  'ssh box < script.sh',
  'ssh box &',
  'ssh $HOST',
  'ssh "$(cat host)"',
  'ssh -N -L 80:localhost:80 box',
  'ssh -vT box',
  'ssh -G box',
  'ssh-add key',
  'echo ssh box',
])('%j is no login that stays', (line) => {
  expect(loginOf(line)).toBeUndefined();
});

test("keeps the line's own words, and passes the remote command as one", () => {
  const line = loginOf(`ssh -o 'User a b' box`)?.running(`sh -c 'echo "$HOME"'`);
  const words = execFileSync('bash', ['-c', `ssh() { printf '%s\\n' "$@"; }; ${line}`], { encoding: 'utf8' });
  expect(words.trimEnd().split('\n').slice(-4)).toEqual(['-o', 'User a b', 'box', `sh -c 'echo "$HOME"'`]);
});
