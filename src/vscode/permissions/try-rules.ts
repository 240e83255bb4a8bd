import * as vscode from 'vscode';
import { agentsOf } from '../../core/agents/agents';
import { messageOf } from '../../core/errors';
import { OWN_NAMES } from '../../core/permissions/defaults';
import type { Session } from '../../core/session';
import { oneLine } from '../../core/text';
import { headlineOf, needOf } from '../../engine/permissions';
import type { Finding } from '../../protocol/permissions';
import { plainText } from '../plain-text';
import { openSource, type Row, ruleText, runPick, sourceText, VERDICT_ICONS } from './rows';

const TITLE = 'Try a command';

/** Judges what is typed, as it is typed. */
export async function tryRules(session: Session): Promise<void> {
  const pick = vscode.window.createQuickPick<Row>();
  pick.title = TITLE;
  pick.placeholder = 'A shell line, or "read: PATH", "edit: PATH", "webfetch: URL". Nothing runs.';
  pick.onDidChangeValue(async (typed) => {
    const { headline, rows } = await verdictOn(typed, session);
    if (pick.value !== typed) return;
    pick.title = headline ? `${TITLE}: ${headline}` : TITLE;
    pick.items = rows.map((row) => ({ ...row, alwaysShow: true }));
  });
  await runPick(pick);
}

async function verdictOn(typed: string, session: Session): Promise<{ headline?: string; rows: Row[] }> {
  if (typed.trim() === '') return { rows: [] };
  const [, named = '', rest = ''] = /^(\w+):\s+(.*)$/.exec(typed) ?? [];
  const [name, subject] = OWN_NAMES.has(named) || named.includes('_') ? [named, rest] : ['bash', typed];
  try {
    const { kind, sandbox } = session.state.shell;
    const { dialect, folder, env, host } = session.services.shells.facts(kind);
    const shell = { kind: 'command', dialect, folder, env, host, sandboxed: sandbox.state === 'on' } as const;
    const agents = agentsOf(session.services.config.current());
    const decision = await session.policy().decide([needOf({ name, subject, shell, agents })]);
    const deciding = (finding: Finding) => Number(finding.verdict === decision.verdict);
    const findings = decision.findings.toSorted((a, b) => deciding(b) - deciding(a));
    return { headline: headlineOf(decision), rows: findings.map((finding) => rowOf(finding, session)) };
  } catch (error) {
    return { headline: 'refused', rows: [{ label: `$(error) ${plainText(messageOf(error))}` }] };
  }
}

function rowOf({ name, subject, verdict, rule, needsPerson, reason }: Finding, { services }: Session): Row {
  const byRule = rule && `${ruleText(rule)}: ${rule.action} in ${sourceText(rule.source, services.workspace)}`;
  return {
    label: `${needsPerson ? '$(person)' : VERDICT_ICONS[verdict]} ${plainText(oneLine(subject, 200))}`,
    description: `${plainText(name)}: ${needsPerson ? 'needs a person' : verdict}`,
    detail: [reason && plainText(reason), byRule].filter(Boolean).join(' '),
    open: rule && openSource(rule.source),
  };
}
