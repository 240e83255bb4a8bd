import * as vscode from 'vscode';
import type { SessionEvent } from '../protocol/events';

export type Log = Pick<vscode.LogOutputChannel, 'info' | 'warn' | 'error' | 'debug' | 'show' | 'dispose'>;

/** The "Reins" output channel. Keys are redacted from all that is written to it. */
export function openLog(redact: (text: string) => string): Log {
  const channel = vscode.window.createOutputChannel('Reins', { log: true });
  const textOf = (part: unknown) => (part instanceof Error ? (part.stack ?? part.message) : String(part));
  const at =
    (level: 'info' | 'warn' | 'error' | 'debug') =>
    (...parts: unknown[]) =>
      channel[level](redact(parts.map(textOf).join(' ')));
  return {
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    debug: at('debug'),
    show: () => channel.show(),
    dispose: () => channel.dispose(),
  };
}

/** Logs events without their content: no prompt, reply or file text. */
export function logEvent(log: Log, sessionId: string, event: SessionEvent): void {
  if (event.type === 'state' && event.changed.activity?.kind === 'retrying') {
    log.warn(`${sessionId} retries: ${event.changed.activity.reason}`);
  }
  if (event.type !== 'entry') return;
  const { entry } = event;
  if (entry.type === 'reply') {
    const { provider, model } = entry.origin;
    log.info(
      `${sessionId} ${entry.agent} on ${provider}/${model}: ${entry.finish}, tokens ${JSON.stringify(entry.usage.tokens)}`,
    );
  } else if (entry.type === 'result') {
    log.info(`${sessionId} call ${entry.callId}: ${entry.status} after ${entry.time - entry.started} ms`);
  } else if (entry.type === 'turn-end') {
    if (entry.failure) log.error(`${sessionId} turn failed: ${entry.failure.message}`);
    else log.info(`${sessionId} turn ${entry.outcome}`);
  }
}
