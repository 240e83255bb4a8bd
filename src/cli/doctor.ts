import { parseArguments } from './arguments';
import { print } from './console';
import { openEngine, type Subcommand } from './host';

export const doctor: Subcommand = async (args) => {
  const { values } = parseArguments(args, {
    prompt: { type: 'boolean' },
    agent: { type: 'string' },
    model: { type: 'string', short: 'm' },
  });
  const { engine, root } = openEngine(values);
  const session = engine.create({ root });
  try {
    const { agent, model, prompt = false } = values;
    print(`${await session.doctor({ agent, model, prompt, unattended: true })}\n`);
    return 0;
  } finally {
    await session.close();
  }
};
