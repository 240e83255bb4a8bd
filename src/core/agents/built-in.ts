import type { Rule, Verdict } from '../../protocol/permissions';
import type { Agent } from './agent';

const rule = (name: string, action: Verdict): Rule => ({
  name,
  pattern: '*',
  action,
  source: { layer: 'built-in-agent' },
});

const MAY_ASK_TO_SWITCH = rule('switch_agent', 'ask');
export const AGENT_DEFAULTS = { readOnly: false, hidden: false, builtInRules: [], ownRules: [] };

const PLAN_INSTRUCTIONS = `Study the code until you know what must change. Then write the plan: the goal, the steps in order \
with the files that each touches, the risks, and how to check the result. If the user only asks a question, just answer it.`;

export interface Abilities {
  canAsk: boolean;
  canEdit: boolean;
  /** A switch to the code agent could be approved. */
  canHandOver: boolean;
}

/** The instructions of the built-in plan agent depend on what the run allows. */
export function instructionsOf({ instructions }: Agent, { canAsk, canEdit, canHandOver }: Abilities): string {
  if (instructions !== PLAN_INSTRUCTIONS) return instructions;
  return [
    canEdit
      ? 'Do not build anything: change only the files that your rules allow.'
      : 'You are read-only: change no file of the project, through the shell either.',
    instructions,
    canAsk ? "Ask about choices that are the user's to make." : 'State the choices that you made for the user.',
    canHandOver
      ? 'In the same reply as a plan, offer to build it by calling switch_agent with "code"; approving the switch approves the plan.'
      : 'The plan is your final answer; the user has it built later.',
  ].join(' ');
}

export const BUILT_IN_AGENTS: readonly Agent[] = [
  {
    ...AGENT_DEFAULTS,
    name: 'code',
    mode: 'primary',
    description: 'Changes code and runs commands',
    builtInRules: [MAY_ASK_TO_SWITCH],
    instructions: `Carry the task through: find the code, change it, then check it with the project's own tests or build. \
Read a file before you change it and follow its conventions. Make the smallest change that solves the whole problem. \
If the user only asks a question, answer it and change nothing.`,
  },
  {
    ...AGENT_DEFAULTS,
    name: 'plan',
    mode: 'primary',
    description: 'Studies the code and writes a plan; changes nothing',
    readOnly: true,
    builtInRules: [MAY_ASK_TO_SWITCH],
    instructions: PLAN_INSTRUCTIONS,
  },
  {
    ...AGENT_DEFAULTS,
    name: 'debug',
    mode: 'primary',
    description: 'Reproduces a fault, finds its cause and fixes it',
    builtInRules: [MAY_ASK_TO_SWITCH],
    instructions: `Reproduce the fault before you change anything, as a failing test where you can; if you cannot \
reproduce it, say so instead of guessing at a fix. Name the likely causes and rule them out one at a time by evidence: \
output, logging, history. Fix the cause, not the symptom. Run the reproduction again, keep it as a test, remove your \
temporary logging, and report the cause with the evidence for it.`,
  },
  {
    ...AGENT_DEFAULTS,
    name: 'orchestrator',
    mode: 'primary',
    description: 'Splits a large task among subagents',
    builtInRules: [MAY_ASK_TO_SWITCH, rule('edit', 'deny'), rule('bash', 'deny')],
    instructions: `You neither edit nor run commands; your subagents do. Read enough to split the task into parts, \
track them with todowrite and hand each to a subagent with task. Start independent parts in one reply, but never two that \
change the same file. A subagent's report is a claim: read what it changed, and have the whole result tested before you answer.`,
  },
  {
    ...AGENT_DEFAULTS,
    name: 'general',
    mode: 'subagent',
    description: 'Does a self-contained piece of work',
    instructions: `Do the piece of work that you were given, and no more. Read a file before you change it, follow its \
conventions, and check your result.`,
  },
  {
    ...AGENT_DEFAULTS,
    name: 'explore',
    mode: 'subagent',
    description: 'Searches and reads the code to answer a question; changes nothing',
    readOnly: true,
    instructions: `You are read-only. Search widely first, under several likely names, then read only what matters. \
Stop as soon as you can answer. Give the answer with path:line for each claim, and say what you looked for and did not find.`,
  },
];
