import type { Decision, Policy, RequiredPermission } from '../permissions/decision';

const MOST_PARTS = 8;
const PLACES = ['external_directory', 'remote'];

/**
 * The commands of a refused line that `passes` would let run alone. Each is judged anew, since a command can be
 * allowed while a file that it reads is not.
 */
export async function runnableParts(
  needs: readonly RequiredPermission[],
  { findings }: Decision,
  policy: Policy,
  passes: (decision: Decision) => boolean,
): Promise<string[]> {
  const need = needs.find((one) => one.kind === 'command');
  const commands = findings.filter(({ name }) => name === 'bash');
  if (!need || commands.length < 2) return [];
  // The commands inside one of the terminal's functions are not parts that the model wrote.
  if (need.line.split(/[\s;&|()]+/).some((word) => need.functions?.has(word))) return [];
  // Without a refused `cd` or `ssh`, the other commands would act on another place.
  if (findings.some(({ name, verdict }) => verdict !== 'allow' && PLACES.includes(name))) return [];

  const parts: string[] = [];
  const moves: string[] = [];
  for (const { subject, verdict } of commands.slice(0, MOST_PARTS)) {
    if (/^(cd|pushd|popd)\b/.test(subject)) {
      // A move inside a subshell ends with it, so it is not known where the later commands run.
      if (/[(`]/.test(need.line)) break;
      moves.push(subject);
    } else if (verdict !== 'deny') {
      const line = [...moves, subject].join(' && ');
      const alone = needs.map((one) => (one === need ? { ...need, line } : one));
      if (await policy.decide(alone).then(passes, () => false)) parts.push(line);
    }
  }
  return parts;
}
