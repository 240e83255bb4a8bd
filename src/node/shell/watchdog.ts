import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/** Each line of stdin lists the process groups. Stdin closes only if Reins dies. */
const SCRIPT = `
while read -r line; do groups=$line; done
for signal in TERM KILL; do
  tagged=$(grep -lsF -e "$1" /proc/[0-9]*/environ | cut -d/ -f3)
  for id in $groups $tagged; do kill -s $signal -- "$id"; done
  [ $signal = KILL ] || [ -z "$groups$tagged" ] || sleep 1
done
[ -z "$2" ] || rm -rf -- "$2"`;

export interface Watchdog {
  watch(groups: number[]): void;
  dismiss(): void;
}

/** Ends a session's processes after a crash, a `kill -9` or a closed window, when no code of ours can run. */
export function startWatchdog(tag: string, tempFolder: string): Watchdog {
  if (process.platform === 'win32') return { watch() {}, dismiss() {} };
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'reins-watchdog', tag, tempFolder], {
    cwd: '/',
    detached: true,
    env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Commands still run if the watchdog cannot start.
  child.on('error', () => {}).unref();
  const stdin = child.stdin as Socket | null;
  stdin?.on('error', () => {}).unref();
  return {
    watch: (groups) => stdin?.write(`${groups.map((group) => -group).join(' ')}\n`),
    dismiss() {
      if (child.pid) child.kill('SIGKILL');
    },
  };
}
