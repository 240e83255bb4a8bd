const TAKES_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';
/** With any of these, ssh opens no shell. */
const NO_SHELL = /[fGNnOQsTVW]/;
/** A word that means the same to the shell as it reads: nothing is expanded but `~`. */
const WORD = /(?:[\w@%+=:,./~-]|'[^']*'|"[^"$`\\]*")+/g;
/** A connection that has gone silent counts as dropped after 45 seconds. */
const OUR_OPTIONS = '-t -o ServerAliveInterval=15 -o ServerAliveCountMax=3';

export interface Login {
  host: string;
  /** The line, made to start `command` on the host in place of a login shell. */
  running(command: string): string;
}

/** The words that are neither options nor their values, or undefined where an option rules a shell out. */
function operandsOf(words: string[]): string[] | undefined {
  const operands: string[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    if (!word.startsWith('-')) {
      operands.push(word);
      continue;
    }
    const valueAt = [...word].findIndex((letter) => TAKES_VALUE.includes(letter));
    if (NO_SHELL.test(valueAt < 0 ? word : word.slice(0, valueAt + 1))) return undefined;
    if (valueAt === word.length - 1 && ++at === words.length) return undefined;
  }
  return operands;
}

function hostOf(destination: string): string {
  const host = destination.replace(/^(ssh:\/\/)?(.*@)?/, '');
  return destination.startsWith('ssh://') ? host.replace(/(:\d+)?\/?$/, '') : host;
}

/**
 * Recognises a line that only logs in to a host. In a longer line the login does not stay: the rest of the line would
 * run here whenever the connection ends.
 */
export function loginOf(given: string): Login | undefined {
  const line = given.trim().replace(/( 2>&1|;)$/, '');
  if (/[^ \t]/.test(line.replace(WORD, ''))) return undefined;
  const [program = '', ...words] = line.match(WORD) ?? [];
  if (!/^([\w./~-]*\/)?ssh$/.test(program)) return undefined;
  const [destination, ...command] = operandsOf(words.map((word) => word.replace(/['"]/g, ''))) ?? [];
  if (!destination || command.length > 0) return undefined;
  return {
    host: hostOf(destination),
    running: (remote) => `${program} ${OUR_OPTIONS}${line.slice(program.length)} '${remote.replaceAll("'", `'\\''`)}'`,
  };
}

/** Whether a line only leaves the shell, so that its end is no surprise. */
export const isLogout = (line: string) => /^\s*exit(\s+\d+)?\s*;?\s*$/.test(line);
