import { basename } from 'node:path';
import * as vscode from 'vscode';
import { headOf, shownPath } from '../../engine/light';
import { describeFinding, showInvisibles } from '../../protocol/explain';
import { fitsSettings, type GrantProposal, type GrantScope } from '../../protocol/permissions';
import type { ApprovalAnswer, ApprovalRequest } from '../../protocol/requests';
import { plainText } from '../ui';
import { askerOf, type NativePrompt } from './native-prompt';

/** VS Code cuts a notification at 1,000 characters, and the reason has to fit too. */
const LONGEST_SUBJECT = 500;

const SCOPES: { scope: GrantScope; label: string; description: string }[] = [
  { scope: 'session', label: 'In this session', description: '' },
  { scope: 'workspace', label: 'In this workspace', description: 'kept privately, outside the repository' },
  { scope: 'settings', label: "In the workspace's settings", description: 'to share with the team' },
];

export async function notifyApproval(
  request: ApprovalRequest,
  prompt: NativePrompt,
): Promise<ApprovalAnswer | undefined> {
  const subject = subjectOf(request, prompt.root);
  const isCut = subject.length > LONGEST_SUBJECT;
  const shown = isCut ? `${headOf(subject, LONGEST_SUBJECT)}… (cut short)` : subject;
  const reasons = request.findings
    .slice(0, 2)
    .map((finding) => describeFinding({ ...finding, subject: headOf(finding.subject, 80) }));
  const look = request.preview?.kind === 'diff' ? 'Show Diff' : 'Show in Chat';
  const buttons = ['Allow once', ...(request.proposals.length > 0 ? ['Always…'] : []), 'Reject', look];
  const choice = await vscode.window.showWarningMessage(
    plainText(`${askerOf(request, prompt)} wants to ${shown} — ${reasons.join(' ')}`),
    ...buttons,
  );

  const isStray = !!choice && prompt.isStrayClick(choice);
  if (!choice || prompt.settled.isCancellationRequested) return undefined;
  if (isStray) return notifyApproval(request, prompt);
  if (choice === 'Reject') return { kind: 'reject' };
  if (choice === 'Show in Chat') return void prompt.showInChat();
  if (choice === 'Show Diff') {
    await prompt.showDiff();
    return notifyApproval(request, prompt);
  }
  if (isCut && !(await confirmWhole(subject))) return undefined;
  return choice === 'Allow once' ? { kind: 'once' } : pickGrants(request.proposals, prompt.settled);
}

function subjectOf({ tool, title, preview }: ApprovalRequest, root: string): string {
  switch (preview?.kind) {
    case 'command': {
      const { host, folder, command, inputFor } = preview;
      if (inputFor)
        return `answer ${inputFor.job}${host ? ` on ${host}` : ''} (${inputFor.question.split('\n').at(-1)?.slice(-80)}) with: ${command}`;
      const place = host ? `${host}:${folder}` : shownPath(folder, { root, platform: process.platform });
      return `run${place === '.' ? '' : ` in ${place}`}: ${command}`;
    }
    case 'diff': {
      const sum = (key: 'addedLines' | 'removedLines') => preview.files.reduce((lines, file) => lines + file[key], 0);
      return `change ${title} (+${sum('addedLines')} −${sum('removedLines')})`;
    }
    case 'switch':
      return `switch to ${preview.to}${preview.addedPermissions.length > 0 ? `, which may ${preview.addedPermissions.join(', ')}` : ''}: ${preview.reason}`;
    case 'connection':
      return `connect to ${preview.host}, for: ${preview.command}`;
    default:
      return `use ${tool}: ${tool === 'debugger' && preview ? preview.text : title}`;
  }
}

/** Nobody should approve a command whose end they could not see. */
async function confirmWhole(subject: string): Promise<boolean> {
  const detail = showInvisibles(subject);
  return (await vscode.window.showWarningMessage('Reins wants to', { modal: true, detail }, 'Allow')) === 'Allow';
}

async function pickGrants(
  proposals: GrantProposal[],
  settled: vscode.CancellationToken,
): Promise<ApprovalAnswer | undefined> {
  const ruleOf = ({ name, pattern, root }: GrantProposal) =>
    plainText(`${name} "${pattern}"${root ? ` in ${basename(root)}` : ''}`);
  const detail = `Allow ${proposals.map(ruleOf).join(', ')}`;
  const changeable = proposals.filter(({ choices }) => choices.length > 1);
  const picked = await vscode.window.showQuickPick(
    [
      ...SCOPES.filter(({ scope }) => scope !== 'settings' || fitsSettings(proposals)).map((scope) => ({
        ...scope,
        detail,
      })),
      ...changeable.map((proposal) => ({ label: `$(edit) Narrow or widen ${ruleOf(proposal)}`, proposal })),
    ],
    { title: 'Always allow', ignoreFocusOut: true },
    settled,
  );
  if (!picked) return undefined;
  if ('scope' in picked)
    return { kind: 'always', scope: picked.scope, grants: proposals.map(({ name, pattern }) => ({ name, pattern })) };

  const patterns = picked.proposal.choices.map((pattern) => ({ label: plainText(pattern), pattern }));
  const chosen = await vscode.window.showQuickPick(
    patterns,
    { title: 'From narrowest to widest', ignoreFocusOut: true },
    settled,
  );
  const changed = proposals.map((proposal) =>
    chosen && proposal === picked.proposal ? { ...proposal, pattern: chosen.pattern } : proposal,
  );
  return pickGrants(changed, settled);
}
