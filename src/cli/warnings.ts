import type { Session } from '../engine';
import type { McpStatus } from '../protocol/events';
import { describeWarning } from '../protocol/explain';
import { tell } from './console';

/** Returns a function that prints the config and MCP warnings that it has not printed yet. */
export function warner(session: Session): () => void {
  const told = new Set<string>();
  function configWarnings(): string[] {
    try {
      return session.settings().warnings.map(describeWarning);
    } catch {
      return [];
    }
  }
  return () => {
    for (const warning of [...configWarnings(), ...session.mcp.status().flatMap(mcpWarning)]) {
      if (!told.has(warning)) tell(`reins: warning: ${warning}`);
      told.add(warning);
    }
  };
}

function mcpWarning({ name, state, reason = '' }: McpStatus): string[] {
  if (state === 'ready' || state === 'disabled') return [];
  const trouble = { connecting: 'did not answer in time', failed: 'failed', 'needs-sign-in': 'needs a sign-in' }[state];
  return [`The MCP server "${name}" ${trouble}. ${reason}`.trimEnd()];
}
