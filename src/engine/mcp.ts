import { mentionOfResource } from '../core/mcp/content';
import type { Services } from '../core/thread/services';
import { isSignedIn, signOut, usesOAuth } from '../node/mcp/oauth';
import type { SignInBrowser } from '../node/mcp/sign-in';

/** A session's MCP servers, by their names in config. */
export class McpApi {
  constructor(private readonly services: Services) {}

  status = () => this.services.mcp.status();
  restart = (name: string) => this.services.mcp.restart(name);

  /** Starts the servers now, and not with the first prompt. Resolves after a bounded wait for them. */
  start(): Promise<unknown> {
    return this.services.mcp.tools(this.services.config.current(), new AbortController().signal);
  }

  /** Those of the servers that have started, each with the text that attaches it to a message. */
  resources() {
    return this.services.mcp.resources().map((resource) => ({ ...resource, mention: mentionOfResource(resource) }));
  }

  /** Undefined for a server that has no sign-in. */
  async account(name: string) {
    const { services } = this;
    const server = services.config.current().mcp[name];
    if (server?.type !== 'remote' || !usesOAuth(server)) return undefined;
    return {
      isSignedIn: await isSignedIn(server, services),
      /** The tokens go into the editor's secret storage, or for the command line into a private file. */
      signIn: async (browser: SignInBrowser, forCommandLine: boolean) =>
        (await import('../node/mcp/sign-in')).signIn(server, services, browser, forCommandLine),
      signOut: () => signOut(server, services),
    };
  }
}
