import type { Config } from '../base/config';
import { counted } from '../base/strings';
import { instructionCosts } from '../gate/results';
import type { Thread } from '../thread/thread';

const RULE_FILE = /[\\/]\.(claude[\\/]rules|github|cursor|cursorrules|clinerules)([\\/]|$)/;

/** Fills the context meter, and tells the first chat in a project what was found of other agents' setup. */
export async function showSetup(thread: Thread, { importReport = [] }: Config): Promise<void> {
  const { session, turn } = thread;
  const standing = (await turn.promptContext)?.instructions;
  if (!standing || turn.signal.aborted) return;
  const instructions = instructionCosts(standing, thread);
  session.show({ instructions: instructions.length > 0 ? instructions : undefined });
  if (turn.unattended || thread.steps > 0) return;

  const rules = [...standing.parts, ...standing.scoped].filter(({ file }) => RULE_FILE.test(file));
  const lines = [
    ...importReport,
    ...(rules.length > 0 ? [`Instructions: ${counted(rules.length, 'rule file')} in force`] : []),
  ];
  // Only another file is news. Confirming a setting or adding a rule changes the rest of its line.
  const places = lines.map((line) => line.split(': ')[0]).join('\n');
  if (!places || !session.services.isNews?.(places)) return;
  const review = lines.some((line) => line.includes('waiting'))
    ? '"Reins: Review Project Config" confirms what waits. '
    : '';
  const list = lines.map((line) => `• ${line}.\n`).join('');
  thread.warn(`Reins found the setup of other agents.\n${list}${review}"Reins: Doctor" has the details.`);
}
