import type { Services } from '../core/thread/services';
import { isSignedIn, signOut, usesOAuth } from '../node/mcp/oauth';
import type { SignInBrowser } from '../node/mcp/sign-in';

/** A session's MCP servers, by their names in config. */
export class McpApi {
  constructor(private readonly services: Services) {}

  status = () => this.services.mcp.status();
  restart = (name: string) => this.services.mcp.restart(name);

  /** Starts the servers now, and not with the first prompt. */
  start(): void {
    void this.services.mcp.tools(this.services.config.current(), new AbortController().signal);
  }

  /** Undefined for a server that has no sign-in. */
  account(name: string) {
    const { services } = this;
    const server = services.config.current().mcp[name];
    if (server?.type !== 'remote' || !usesOAuth(server)) return undefined;
    return {
      isSignedIn: isSignedIn(server, services),
      signIn: async (browser: SignInBrowser) => (await import('../node/mcp/sign-in')).signIn(server, services, browser),
      signOut: () => signOut(server, services),
    };
  }
}
