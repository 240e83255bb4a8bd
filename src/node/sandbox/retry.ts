import type { CommandEnd, CommandRequest, RunningCommand } from '../../core/shell/shell';

const MOST_RETRIES = 3;
const COMPLAINT = 'bwrap: ';
const LONGEST_COMPLAINT = 5000;

/** bubblewrap writes a complaint in several pieces, which may arrive apart. */
const mayBecomeComplaint = (text: string) =>
  COMPLAINT.startsWith(text.slice(0, COMPLAINT.length)) && !text.includes('\n') && text.length < LONGEST_COMPLAINT;

/**
 * Starts a command again where the first thing printed shows that the sandbox gave up before running it.
 * That complaint is kept from the output.
 */
export function retrying(
  start: (request: CommandRequest) => RunningCommand,
  request: CommandRequest,
  gaveUp: (complaint: string) => boolean,
): RunningCommand {
  let current: RunningCommand;
  let stopped = false;
  async function attempt(retries: number): Promise<CommandEnd> {
    let failed: boolean | undefined = retries < MOST_RETRIES ? undefined : false;
    let held = Buffer.alloc(0);
    const decide = (text: string) => {
      failed = text.startsWith(COMPLAINT) && gaveUp(text);
      if (!failed && held.length > 0) request.onOutput(held);
    };
    current = start({
      ...request,
      onOutput(chunk) {
        if (failed === false) request.onOutput(chunk);
        if (failed !== undefined) return;
        held = Buffer.concat([held, Buffer.from(chunk)]);
        const text = held.toString('utf8', 0, LONGEST_COMPLAINT);
        if (!mayBecomeComplaint(text)) decide(text);
      },
    });
    const end = await current.ended;
    if (failed === undefined) decide(held.toString());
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
