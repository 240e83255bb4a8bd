import type { CommandEnd, CommandRequest, RunningCommand } from '../../core/shell/shell';

const MOST_RETRIES = 3;
const ERROR_PREFIX = 'bwrap: ';
const LONGEST_ERROR = 5000;

/** bubblewrap writes an error message in several pieces, which may arrive separately. */
const mayBecomeError = (text: string) =>
  ERROR_PREFIX.startsWith(text.slice(0, ERROR_PREFIX.length)) && !text.includes('\n') && text.length < LONGEST_ERROR;

/** Restarts a command if its first output is a bubblewrap error that `gaveUp` accepts. That error is not shown. */
export function retrying(
  start: (request: CommandRequest) => RunningCommand,
  request: CommandRequest,
  gaveUp: (message: string) => boolean,
): RunningCommand {
  let current: RunningCommand;
  let stopped = false;
  async function attempt(retries: number): Promise<CommandEnd> {
    let failed: boolean | undefined = retries < MOST_RETRIES ? undefined : false;
    let buffered = Buffer.alloc(0);
    const decide = (text: string) => {
      failed = text.startsWith(ERROR_PREFIX) && gaveUp(text);
      if (!failed && buffered.length > 0) request.onOutput(buffered);
    };
    current = start({
      ...request,
      onOutput(chunk) {
        if (failed === false) request.onOutput(chunk);
        if (failed !== undefined) return;
        buffered = Buffer.concat([buffered, Buffer.from(chunk)]);
        const text = buffered.toString('utf8', 0, LONGEST_ERROR);
        if (!mayBecomeError(text)) decide(text);
      },
    });
    const end = await current.ended;
    if (failed === undefined) decide(buffered.toString());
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
