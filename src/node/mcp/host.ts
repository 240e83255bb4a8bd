import type { SecretStorage, Secrets } from '../../core/base/secrets';
import type { Workspace } from '../../core/base/workspace';

export interface McpHost {
  workspace: Workspace;
  fetch: typeof fetch;
  secrets: Secrets;
  secretStorage?: SecretStorage;
}

export class SignInNeeded extends Error {
  constructor({ secretStorage }: McpHost) {
    const action = secretStorage ? '' : ', and there "Sign in for the command line too"';
    super(`It needs you to sign in, with "Reins: Show MCP Servers" in VS Code${action}`);
  }
}

export class CallTimedOut extends Error {}
