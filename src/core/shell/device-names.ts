import { ToolError } from '../base/errors';
import { nodesOf } from './aliases';

const DEVICE = /(?:^|[\\/])(nul|con|prn|aux|com[1-9]|lpt[1-9])(?:\.[^\\/]*)?$/i;
const MENTIONS_DEVICE = /\b(nul|con|prn|aux|com[1-9]|lpt[1-9])\b/i;
const CREATES_ITS_ARGUMENTS = new Set(['tee', 'touch', 'mkdir']);

/** Git Bash takes `2>nul` for a file, which most Windows programs can then neither open nor delete. */
export async function refuseDeviceNames(line: string): Promise<void> {
  if (!MENTIONS_DEVICE.test(line)) return;
  const { parse } = await import('unbash');
  const target = [...nodesOf(parse(line))].flatMap(writeTargets).find((name) => DEVICE.test(name));
  if (target === undefined) return;
  throw new ToolError(
    `Not run: in Git Bash this would create a file "${target}", a name that Windows reserves and can hardly delete. To discard output, write to /dev/null.`,
  );
}

interface Syntax {
  operator?: string;
  target?: { value: string };
  name?: { value?: string };
  suffix?: { value?: string }[];
}

function writeTargets({ operator, target, name, suffix = [] }: Syntax): string[] {
  if (target && operator?.includes('>')) return [target.value];
  return CREATES_ITS_ARGUMENTS.has(name?.value ?? '') ? suffix.flatMap((word) => word.value ?? []) : [];
}
