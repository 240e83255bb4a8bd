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
   * The agent's built-in rules, which come after the defaults. A deny here, such as the orchestrator's on `edit`, does
   * not apply to its subagents.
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
