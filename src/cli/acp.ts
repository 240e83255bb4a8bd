import { Readable, Writable } from 'node:stream';
import { ndJsonStream } from '@agentclientprotocol/sdk';
import { serve } from '../acp/agent';
import { parseArguments, usageError } from './arguments';
import { EXIT_BY_SIGNAL } from './exit-codes';
import { engineOver, type Subcommand } from './host';

export const acp: Subcommand = async (args) => {
  const { values: flags, positionals } = parseArguments(args, {});
  if (positionals.length > 0 || flags.dir !== undefined)
    throw usageError('reins acp takes no prompt and no --dir: the client names the folder of each session.');
  const stop = new AbortController();
  for (const [name, exitCode] of Object.entries(EXIT_BY_SIGNAL)) process.once(name, () => stop.abort(exitCode));
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  await serve(engineOver([], flags), ndJsonStream(Writable.toWeb(process.stdout), input), stop.signal);
  return stop.signal.reason ?? 0;
};
