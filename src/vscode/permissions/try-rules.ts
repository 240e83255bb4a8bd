import * as vscode from 'vscode';
import { PERMISSION_NAMES, type Session } from '../../engine';
import { messageOf, oneLine } from '../../engine/light';
import { describeVerdict } from '../../protocol/explain';
import type { Finding } from '../../protocol/permissions';
import { plainText } from '../ui';
import { openSource, type PermissionRow, ruleText, runPick, sourceText, VERDICT_ICONS } from './rows';

const TITLE = 'Try a command';

export async function tryRules(session: Session): Promise<void> {
  const pick = vscode.window.createQuickPick<PermissionRow>();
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

async function verdictOn(typed: string, session: Session): Promise<{ headline?: string; rows: PermissionRow[] }> {
  if (typed.trim() === '') return { rows: [] };
  const [, named = '', rest = ''] = /^(\w+):\s+(.*)$/.exec(typed) ?? [];
  const [name, subject] = PERMISSION_NAMES.has(named) || named.includes('_') ? [named, rest] : ['bash', typed];
  try {
    const decision = await session.permissions.explain({ name, subject });
    const deciding = (finding: Finding) => Number(finding.verdict === decision.verdict);
    const findings = decision.findings.toSorted((a, b) => deciding(b) - deciding(a));
    return { headline: describeVerdict(decision), rows: findings.map((finding) => rowOf(finding, session)) };
  } catch (error) {
    return { headline: 'refused', rows: [{ label: `$(error) ${plainText(messageOf(error))}` }] };
  }
}

function rowOf({ name, subject, verdict, rule, needsPerson, reason }: Finding, { folders }: Session): PermissionRow {
  const byRule = rule && `${ruleText(rule)}: ${rule.action} in ${sourceText(rule.source, folders)}`;
  return {
    label: `${needsPerson ? '$(person)' : VERDICT_ICONS[verdict]} ${plainText(oneLine(subject, 200))}`,
    description: `${plainText(name)}: ${needsPerson ? 'needs a person' : verdict}`,
    detail: [reason && plainText(reason), byRule].filter(Boolean).join(' '),
    open: rule && openSource(rule.source),
  };
}
