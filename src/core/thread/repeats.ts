import type { ToolCall } from '../../protocol/entries';

const REPEATS_BEFORE_ASKING = 3;
const LONGEST_CYCLE = 8;
/** Long output is saved under a new file name each time, which must not count as a different result. */
const SAVED_COPY = /(?<=\[\d+ characters left out\.) .*/;

const keyOf = ({ name, input }: ToolCall) =>
  JSON.stringify([name, Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))]);

function pollsJob({ name, input }: ToolCall): boolean {
  const action = input.action ?? (input.input || input.chars ? 'send' : 'read');
  return name === 'job' && (action === 'read' || action === 'wait');
}

interface Round {
  key: string;
  output: string;
  /** Waiting for a job is no loop, however long its output stays the same. */
  pollsJob: boolean;
}

class RecentRounds {
  private rounds: Round[] = [];

  add(round: Round): void {
    this.rounds = [...this.rounds, round].slice(-LONGEST_CYCLE * REPEATS_BEFORE_ASKING);
  }

  /** Whether `key` would begin once more a cycle that has just run three times with the same results. */
  continuesCycle(key: string): boolean {
    for (let length = 1; length * REPEATS_BEFORE_ASKING <= this.rounds.length; length++) {
      const recent = this.rounds.slice(-length * REPEATS_BEFORE_ASKING);
      const repeats = (round: Round, index: number) => {
        const first = recent[index % length];
        return !round.pollsJob && round.key === first?.key && round.output === first.output;
      };
      if (recent[0]?.key === key && recent.every(repeats)) return true;
    }
    return false;
  }

  clear(): void {
    this.rounds = [];
  }
}

/** Detects loops: the same call, short cycle of calls or whole reply, again and again. */
export class Repeats {
  private readonly calls = new RecentRounds();
  private readonly replies = new RecentRounds();
  private reply = { calls: [] as readonly ToolCall[], key: '', results: [] as string[] };

  replyStarts(next: readonly ToolCall[]): void {
    const { calls, key, results } = this.reply;
    // Calls that overlap end in any order.
    this.replies.add({ key, output: results.sort().join(), pollsJob: calls.some(pollsJob) });
    this.reply = { calls: next, key: next.map(keyOf).join(), results: [] };
  }

  record(call: ToolCall, output: string): void {
    const [key, result] = [keyOf(call), output.replace(SAVED_COPY, '')];
    this.calls.add({ key, output: result, pollsJob: pollsJob(call) });
    this.reply.results.push(key + result);
  }

  isLooping(call: ToolCall): boolean {
    const { calls, key } = this.reply;
    return (call === calls[0] && this.replies.continuesCycle(key)) || this.calls.continuesCycle(keyOf(call));
  }

  forgive(): void {
    this.calls.clear();
    this.replies.clear();
  }
}
