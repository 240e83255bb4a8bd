import { doctorReport } from '../engine/doctor';
import { parseArguments } from './arguments';
import { print } from './console';
import type { Subcommand } from './host';

export const doctor: Subcommand = async (args, openHost) => {
  const { values } = parseArguments(args, {
    prompt: { type: 'boolean' },
    agent: { type: 'string' },
    model: { type: 'string', short: 'm' },
  });
  const host = openHost(values);
  const session = host.openSession();
  try {
    const { agent, model, prompt = false } = values;
    print(`${await doctorReport({ session, agent, model, prompt, ripgrep: host.ripgrep(), unattended: true })}\n`);
    return 0;
  } finally {
    await session.close();
  }
};
