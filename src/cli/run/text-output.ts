import { counted, oneLine, tailOf } from '../../engine/light';
import { describeEvidence, runOutcome } from '../../protocol/checks';
import { type Entry, type ResultEntry, replyText, type TurnEndEntry, type Usage } from '../../protocol/entries';
import type { Activity } from '../../protocol/events';
import { describeFinding, describeWarning } from '../../protocol/explain';
import { print, tell } from '../console';
import { EXIT_FOR_FAILED_CHECK, EXIT_FOR_WANT_OF_PERSON } from '../exit-codes';
import type { RunPrinter } from './output';

const LINE_LENGTH = 160;
const FAILED_OUTPUT_LENGTH = 2000;
const REMIND_MS = 30_000;

/** Answers go to stdout and progress to stderr. Text streams only to a terminal, since a retry cannot take it back. */
export function textOutput(sessionId: () => string): RunPrinter {
  const streams = process.stdout.isTTY;
  const calls = new Map<string, { name: string; indent: string }>();
  const announced = new Set<string>();
  let lineIsOpen = false;
  let turnEnd: TurnEndEntry | undefined;
  let reminder: NodeJS.Timeout | undefined;

  function write(text: string): void {
    if (!text) return;
    print(text);
    lineIsOpen = !text.endsWith('\n');
  }
  const closeLine = () => write(lineIsOpen ? '\n' : '');

  function announce(callId: string, title: string): void {
    const { name = callId.startsWith('check_') ? 'check' : 'context', indent = '' } = calls.get(callId) ?? {};
    if (!announced.has(callId)) tell(`${indent}> ${name}${title === name ? '' : ` ${oneLine(title, LINE_LENGTH)}`}`);
    announced.add(callId);
  }

  function showResult(result: ResultEntry): void {
    announce(result.callId, result.title);
    for (const line of setbacksOf(result)) tell(`${calls.get(result.callId)?.indent ?? ''}  ${line}`);
  }

  function remindOf(activity: Activity): void {
    clearInterval(reminder);
    if (activity.kind !== 'working' || !activity.waitsFor) return;
    reminder = setInterval(() => {
      closeLine();
      tell(`Waiting for ${activity.waitsFor} (${Math.round((Date.now() - activity.since) / 1000)} s).`);
    }, REMIND_MS);
  }

  function showEntry(entry: Entry): void {
    if (entry.type === 'result') showResult(entry);
    if (entry.type === 'turn-end') turnEnd = entry;
    if (entry.type === 'note' && entry.audience !== 'model') tell(`reins: ${entry.text}`);
    for (const run of (entry.type === 'note' && entry.checks) || [])
      tell(`  ${oneLine(run.name, LINE_LENGTH)}: ${runOutcome(run)}; sent back to the model`);
    if (entry.type === 'user' && entry.switchedFrom) tell(`Switched from ${entry.switchedFrom} to ${entry.agent}.`);
    if (entry.type !== 'reply') return;
    const indent = entry.thread ? `${calls.get(entry.thread)?.indent ?? ''}  ` : '';
    for (const part of entry.parts) if (part.type === 'call') calls.set(part.id, { name: part.name, indent });
    if (!entry.thread && !streams) write(replyText(entry.parts));
    closeLine();
  }

  return {
    event(event) {
      if (event.type === 'delta') reminder?.refresh();
      if (event.type === 'state' && event.changed.activity) remindOf(event.changed.activity);
      if (event.type === 'entry') showEntry(event.entry);
      else if (event.type === 'call-start') announce(event.callId, event.title);
      else if (event.type === 'reply-dropped') closeLine();
      else if (event.type === 'state' && event.changed.activity) showActivity(event.changed.activity);
      else if (event.type === 'delta' && streams && event.part === 'text' && !event.thread) write(event.text);
    },
    end({ failure, exitCode, usage, checks = [] }) {
      closeLine();
      for (const { status, output } of checks) if (status === 'failed') tell(tailOf(output, FAILED_OUTPUT_LENGTH));
      if (turnEnd?.evidence) tell(describeEvidence(turnEnd.evidence).join('\n  '));
      if (failure) tell(`reins: ${describeWarning(failure)}`);
      else if (exitCode === EXIT_FOR_WANT_OF_PERSON) tell('reins: a call was rejected because it needed a person.');
      else if (exitCode === EXIT_FOR_FAILED_CHECK) tell('reins: a check still fails.');
      else if (exitCode !== 0) tell('reins: interrupted. "reins run --continue" goes on from here.');
      if (turnEnd) tell(closingLine(turnEnd, usage, sessionId()));
    },
  };
}

function setbacksOf({ status, findings, output, display }: ResultEntry): string[] {
  const { exitCode, notice } = display?.kind === 'command' ? display : { exitCode: 0, notice: '' };
  if (exitCode || notice) return [exitCode ? `exit code ${exitCode}` : '', notice ?? ''].filter(Boolean);
  if (status === 'done') return [];
  const reasons = findings?.length ? findings.map(describeFinding) : [oneLine(output, LINE_LENGTH)];
  return reasons.map((reason) => `${status}: ${reason}`);
}

function closingLine({ changes }: TurnEndEntry, { cost }: Usage, sessionId: string): string {
  const price = cost === undefined ? 'cost unknown' : `$${cost.toFixed(cost < 0.1 ? 4 : 2)}`;
  return `${counted(changes?.files.length ?? 0, 'file')} changed, ${price}, session ${sessionId}`;
}

function showActivity(activity: Activity): void {
  if (activity.kind === 'compacting') tell('Summarising the conversation to make room.');
  if (activity.kind !== 'retrying') return;
  const seconds = Math.max(0, Math.round((activity.at - Date.now()) / 1000));
  tell(`Retry ${activity.attempt} of ${activity.attempts}${seconds > 0 ? ` in ${seconds} s` : ''}: ${activity.reason}`);
}
