import type { Session } from '../engine';
import type { McpStatus } from '../protocol/events';
import { describeWarning } from '../protocol/explain';
import { tell } from './console';

/** Each call of the result prints the warnings about config and MCP servers that are new since the last. */
export function warner(session: Session): () => void {
  const told = new Set<string>();
  function configWarnings(): string[] {
    try {
      return session.settings().warnings.map(describeWarning);
    } catch {
      // Config that cannot be read is an error, which whoever needs it reports.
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
