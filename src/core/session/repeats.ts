import type { ToolCall } from '../../protocol/entries';

const REPEATS_BEFORE_ASKING = 3;

const keyOf = ({ name, input }: ToolCall) =>
  JSON.stringify([name, Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))]);

/** Notices a conversation that goes round in a circle. */
export class Repeats {
  private last = { key: '', output: '', count: 0 };

  record(call: ToolCall, output: string): void {
    const key = keyOf(call);
    const count = key === this.last.key && output === this.last.output ? this.last.count + 1 : 1;
    this.last = { key, output, count };
  }

  isLooping(call: ToolCall): boolean {
    const pollsJob = call.name === 'job' && call.input.action === 'read';
    return !pollsJob && this.last.count >= REPEATS_BEFORE_ASKING && keyOf(call) === this.last.key;
  }

  forgive(): void {
    this.last.count = 0;
  }
}
