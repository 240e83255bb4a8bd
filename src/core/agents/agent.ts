import type { JsonObject } from '../../protocol/entries';
import type { Rule } from '../../protocol/permissions';

export interface Agent {
  name: string;
  description: string;
  mode: 'primary' | 'subagent' | 'all';
  instructions: string;
  readOnly: boolean;
  hidden: boolean;
  /**
   * What Reins gives the agent, on top of the defaults. A deny here takes a tool from this agent alone
   * (the orchestrator's `edit`), not from its subagents.
   */
  builtInRules: Rule[];
  /** Its `agent.NAME.permission` block. */
  ownRules: Rule[];
  model?: string;
  temperature?: number;
  topP?: number;
  steps?: number;
  options?: JsonObject;
}
