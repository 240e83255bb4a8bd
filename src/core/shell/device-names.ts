import { ToolError } from '../base/errors';

const DEVICE = /(?:^|[\\/])(nul|con|prn|aux|com[1-9]|lpt[1-9])(?:\.[^\\/]*)?$/i;
const MENTIONS_DEVICE = /\b(nul|con|prn|aux|com[1-9]|lpt[1-9])\b/i;
const CREATES_ITS_ARGUMENTS = new Set(['tee', 'touch', 'mkdir']);

/** Git Bash takes `2>nul` for a file, which most Windows programs can then neither open nor delete. */
export async function refuseDeviceNames(line: string): Promise<void> {
  if (!MENTIONS_DEVICE.test(line)) return;
  const { parse } = await import('unbash');
  const target = [...writeTargets(parse(line))].find((name) => DEVICE.test(name));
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
  parts?: unknown;
  script?: unknown;
}

function* writeTargets(node: unknown): Generator<string> {
  if (typeof node !== 'object' || node === null) return;
  const { operator, target, name, suffix = [], parts, script }: Syntax = node;
  if (target && operator?.includes('>')) yield target.value;
  if (CREATES_ITS_ARGUMENTS.has(name?.value ?? '')) yield* suffix.flatMap((word) => word.value ?? []);
  // `parts` and `script` are getters, which Object.values leaves out.
  for (const child of new Set([...Object.values(node), parts, script])) yield* writeTargets(child);
}
