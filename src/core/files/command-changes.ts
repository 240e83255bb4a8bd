import type { Disk } from '../base/disk';
import type { Tool } from '../tool-api/tool';
import type { SeenFiles } from './seen';

/** Which of the files that the model has read were last changed by its own command, such as a formatter. */
export class CommandChanges {
  /** The version in which a command left each file, by real path. */
  private readonly versions = new Map<string, string | undefined>();

  constructor(
    private readonly disk: Disk,
    private readonly seen: SeenFiles,
  ) {}

  /** Wraps a tool that runs commands. */
  watch(tool: Tool): Tool {
    return {
      ...tool,
      prepare: async (input, context) => {
        const action = await tool.prepare(input, context);
        return { ...action, run: (running) => this.during(context.thread, () => action.run(running)) };
      },
    };
  }

  madeLastChange(path: string): boolean {
    const version = this.versions.get(path);
    return version !== undefined && version === this.versionOf(path);
  }

  async during<Result>(thread: string, command: () => Promise<Result>): Promise<Result> {
    const before = this.seen.paths(thread).map((path) => [path, this.versionOf(path)] as const);
    try {
      return await command();
    } finally {
      for (const [path, version] of before) {
        const now = this.versionOf(path);
        if (now !== version) this.versions.set(path, now);
      }
    }
  }

  private versionOf(path: string): string | undefined {
    return this.disk.info(path)?.version;
  }
}
