import type { AgentContext, ClientCapabilities } from '@agentclientprotocol/sdk';

/** The client, and what it has said of itself. */
export interface Peer {
  client: AgentContext;
  name?: string;
  capabilities: ClientCapabilities;
}
