import type { Decision, RequiredPermission } from '../permissions/decision';
import type { Oversight } from '../tool-api/tool';
import { askApproval } from './approval';
import { type Attempt, contextOf } from './caller';

export function oversightOf(attempt: Attempt, { onlyReads }: Decision, command: string): Oversight {
  const { session, turn } = attempt.caller.thread;
  return {
    onlyReads,
    tell: (text) => session.history.record({ type: 'note', audience: 'person', text }),
    async mayConnect(host, ended) {
      const needs: RequiredPermission[] = [{ kind: 'connection', host }];
      const judge = () => contextOf(attempt.caller).policy.decide(needs);
      const decision = await judge();
      // Programs also connect to check for updates, so a refusal does not count as an unattended run's failure.
      if (decision.verdict !== 'ask' || turn.unattended) return decision.verdict === 'allow';
      const action = { title: host, needs, preview: () => ({ kind: 'connection', command, host }) as const };
      try {
        await askApproval(attempt, action, decision, judge, ended);
        return (await judge()).verdict !== 'deny';
      } catch {
        return false;
      }
    },
  };
}
