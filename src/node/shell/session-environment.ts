import { once } from 'node:events';
import type { Config } from '../../core/base/config';
import type { Secrets } from '../../core/base/secrets';
import type { Environment, Workspace } from '../../core/base/workspace';
import { hiddenVariables } from '../../core/shell/environment';
import type { UserShell } from '../../core/shell/shell';

export interface EnvironmentSources {
  workspace: Workspace;
  /** The config as read just before the current call. Undefined if it has never been readable. */
  config(): Config | undefined;
  /** Keeps the keys in use out of commands' variables and saved output. */
  secrets?: Secrets;
  /** Without it, commands get Reins's own environment. */
  readUserShell?(root: string): Promise<UserShell>;
}

export const bareShell = (env: Environment): UserShell => ({
  env,
  definitions: { aliases: new Map(), functions: new Map() },
  declarations: {},
});

/** What a session's commands start from: a new terminal of the user's, read once, without provider keys. */
export class SessionEnvironment {
  private user?: UserShell;
  private reading?: Promise<void>;
  private notice?: string;

  constructor(private readonly sources: EnvironmentSources) {}

  /** Called before the model is asked, so that the user's start-up files run while it answers. */
  prefetch(): void {
    this.reading ??= this.sources.readUserShell?.(this.sources.workspace.root).then((user) => {
      this.user = user;
      this.notice = user.notice;
    });
  }

  async ready(signal: AbortSignal): Promise<void> {
    this.prefetch();
    if (this.user || !this.reading) return;
    if (!signal.aborted) await Promise.race([this.reading, once(signal, 'abort')]);
    signal.throwIfAborted();
  }

  takeNotice(): string | undefined {
    const { notice } = this;
    this.notice = undefined;
    return notice;
  }

  current(): UserShell {
    const { workspace, config, secrets } = this.sources;
    const user = this.user ?? bareShell(workspace.env);
    const withoutKeys = <Value extends string | undefined>(variables: Record<string, Value>) => {
      const hidden = new Set(hiddenVariables(variables, config(), secrets));
      return Object.fromEntries(Object.entries(variables).filter(([name]) => !hidden.has(name)));
    };
    return {
      ...user,
      env: withoutKeys({ ...user.env, ...config()?.env }),
      declarations: withoutKeys(user.declarations),
    };
  }
}
