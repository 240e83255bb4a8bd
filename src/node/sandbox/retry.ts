import type { CommandEnd, CommandRequest, RunningCommand } from '../../core/shell/shell';

const MOST_RETRIES = 3;

/**
 * Starts a command again where the first thing printed shows that the sandbox gave up before running it.
 * That complaint is kept from the output.
 */
export function retrying(
  start: (request: CommandRequest) => RunningCommand,
  request: CommandRequest,
  gaveUp: (firstOutput: string) => boolean,
): RunningCommand {
  let current: RunningCommand;
  let stopped = false;
  async function attempt(retries: number): Promise<CommandEnd> {
    let failed: boolean | undefined = retries < MOST_RETRIES ? undefined : false;
    current = start({
      ...request,
      onOutput(chunk) {
        failed ??= gaveUp(Buffer.from(chunk.slice(0, 1000)).toString());
        if (!failed) request.onOutput(chunk);
      },
    });
    const end = await current.ended;
    return failed && !stopped ? attempt(retries + 1) : end;
  }
  return {
    ended: attempt(0),
    send: (input) => current.send(input),
    stop() {
      stopped = true;
      return current.stop();
    },
  };
}
