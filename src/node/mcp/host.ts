import type { Secrets } from '../../core/base/secrets';
import type { Workspace } from '../../core/base/workspace';

export interface McpHost {
  workspace: Workspace;
  fetch: typeof fetch;
  secrets: Secrets;
}

export class SignInNeeded extends Error {
  constructor() {
    super('It needs you to sign in, with "Reins: Show MCP Servers" in VS Code');
  }
}

export class CallTimedOut extends Error {}
