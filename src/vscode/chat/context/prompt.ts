import * as vscode from 'vscode';
import type { Session } from '../../../engine';
import { oneLine, ReinsError, shownPath } from '../../../engine/light';
import type { PromptAttachment, SessionCommand } from '../../../protocol/commands';
import { type Chip, type Draft, LIVE_LABELS, LIVE_SOURCES, liveSourceOf, mentionsSource } from '../../../protocol/view';
import { readsFreely } from './editor';
import { gitChangesInAll } from './git-changes';
import { lastCommandAttachment, type TerminalWatch } from './last-command';

const MAX_PROBLEMS = 100;

export async function commandOf(
  { text, chips }: Draft,
  session: Session,
  terminals: TerminalWatch,
): Promise<SessionCommand> {
  const command = session.parseMessage(text);
  if (command.type !== 'prompt') return command;
  const all = [...chips, ...typedSources(text, chips)];
  return { ...command, attachments: await Promise.all(all.map((chip) => attachmentOf(chip, session, terminals))) };
}

/** `@problems` and the like count also where they were typed or recalled, and not picked from the list. */
function typedSources(text: string, chips: Chip[]): Chip[] {
  return LIVE_SOURCES.filter(
    (source) => mentionsSource(text, source) && !chips.some((chip) => liveSourceOf(chip) === source),
  ).map((source) => ({ kind: 'live', source }));
}

async function attachmentOf(chip: Chip, session: Session, terminals: TerminalWatch): Promise<PromptAttachment> {
  if (chip.kind !== 'live') return chip;
  if (chip.source === 'problems') return { kind: 'text', label: LIVE_LABELS.problems, text: problems(session) };
  if (chip.source === 'changes') {
    // A repository's own config can make git run programs.
    if (!vscode.workspace.isTrusted)
      throw new ReinsError('usage', 'Git changes can be attached once you trust this workspace.');
    const text = await gitChangesInAll(session.folders.roots, readsFreely(session));
    return { kind: 'text', label: LIVE_LABELS.changes, text };
  }
  const last = await terminals.last();
  if (last) return lastCommandAttachment(last);
  throw new ReinsError(
    'usage',
    'No terminal command has been seen yet. Run one in a terminal with shell integration, or take @terminal out.',
  );
}

function problems(session: Session): string {
  const mayRead = readsFreely(session);
  const found = vscode.languages
    .getDiagnostics()
    .filter(([uri, diagnostics]) => diagnostics.length > 0 && uri.scheme === 'file' && mayRead(uri.fsPath))
    .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ path: uri.fsPath, diagnostic })))
    .filter(({ diagnostic }) => diagnostic.severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity);
  const lines = found.slice(0, MAX_PROBLEMS).map(({ path, diagnostic: { range, severity, message } }) => {
    const place = `${shownPath(path, session.folders)}:${range.start.line + 1}`;
    return `${place}: ${severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning'}: ${oneLine(message, 500)}`;
  });
  if (found.length > MAX_PROBLEMS) lines.push(`And ${found.length - MAX_PROBLEMS} more.`);
  return lines.join('\n') || 'The editor reports no errors or warnings.';
}
