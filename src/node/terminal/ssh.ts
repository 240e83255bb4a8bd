import { literal } from '../../core/permissions/bash/options';
import { hostOf, readSsh } from '../../core/permissions/bash/programs/ssh';

/** With any of these, ssh opens no shell on a terminal. */
const NO_SHELL = '-f -G -N -n -O -Q -s -T -V -W';
/** A word that means the same to the shell as it reads: nothing is expanded but `~`. */
const WORD = /(?:[\w@%+=:,./~-]|'[^']*'|"[^"$`\\]*")+/g;
/** A connection that has gone silent counts as dropped after 45 seconds. */
const OUR_OPTIONS = '-t -o ServerAliveInterval=15 -o ServerAliveCountMax=3';

export interface Login {
  host: string;
  /** The line, made to start `command` on the host in place of a login shell. */
  running(command: string): string;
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
  const { destination, command, has } = readSsh(words.map((word) => literal(word.replace(/['"]/g, ''))));
  if (!destination?.value || command.length > 0 || has(NO_SHELL)) return undefined;
  return {
    host: hostOf(destination.value),
    running: (remote) => `${program} ${OUR_OPTIONS}${line.slice(program.length)} '${remote.replaceAll("'", `'\\''`)}'`,
  };
}

export const isLogout = (line: string) => /^\s*exit(\s+\d+)?\s*;?\s*$/.test(line);
