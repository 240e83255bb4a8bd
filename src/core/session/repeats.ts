import type { ToolCall } from '../../protocol/entries';

const REPEATS_BEFORE_ASKING = 3;
/** Long output of a command is saved under a new name each time, which is no change in the result. */
const SAVED_COPY = /(?<=\[\d+ characters left out\.) .*/;

const keyOf = ({ name, input }: ToolCall) =>
  JSON.stringify([name, Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))]);

const pollsJob = ({ name, input }: ToolCall) => name === 'job' && input.action === 'read';

/** How often in a row one input has had one result. */
class Streak {
  private last = { key: '', output: '', count: 0 };

  add(key: string, output: string): void {
    const count = key === this.last.key && output === this.last.output ? this.last.count + 1 : 1;
    this.last = { key, output, count };
  }

  isLong(key: string): boolean {
    return this.last.count >= REPEATS_BEFORE_ASKING && key === this.last.key;
  }

  reset(): void {
    this.last.count = 0;
  }
}

/** Notices a conversation that goes round in a circle, with one call or with one reply of several. */
export class Repeats {
  private readonly calls = new Streak();
  private readonly replies = new Streak();
  private reply = { calls: [] as readonly ToolCall[], key: '', results: [] as string[] };

  replyStarts(calls: readonly ToolCall[]): void {
    // Calls that overlap end in any order.
    this.replies.add(this.reply.key, this.reply.results.sort().join());
    this.reply = { calls, key: calls.map(keyOf).join(), results: [] };
  }

  record(call: ToolCall, output: string): void {
    const [key, result] = [keyOf(call), output.replace(SAVED_COPY, '')];
    this.calls.add(key, result);
    this.reply.results.push(key + result);
  }

  isLooping(call: ToolCall): boolean {
    const { calls, key } = this.reply;
    if (call === calls[0] && !calls.some(pollsJob) && this.replies.isLong(key)) return true;
    return !pollsJob(call) && this.calls.isLong(keyOf(call));
  }

  forgive(): void {
    this.calls.reset();
    this.replies.reset();
  }
}
