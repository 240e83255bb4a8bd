import { type Arg, Options } from '../options';

const VALUED = '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w';

export const hostOf = (destination: string) => destination.replace(/^(?:\w+:\/\/(?:.*@)?([^:/]*).*|.*@(.*))$/s, '$1$2');

/** ssh reads options before and after the host. */
export function readSsh(args: readonly Arg[]) {
  const before = new Options(args, { valued: VALUED, stopsAtOperand: true });
  const [destination, ...rest] = before.operands;
  const after = new Options(rest, { valued: VALUED, stopsAtOperand: true });
  return {
    destination,
    command: after.operands,
    has: (names: string) => before.has(names) || after.has(names),
    valuesOf: (names: string) => [...before.valuesOf(names), ...after.valuesOf(names)],
  };
}
