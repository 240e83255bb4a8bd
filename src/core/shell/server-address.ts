const LOCAL_URL = /\b(https?):\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})\b(\/[\w./-]*)?/i;
const LISTENING =
  /\b(?:listening|serving|running|started)\b[^\n]{0,60}?(?:\bport:? |(?:localhost|127\.0\.0\.1|0\.0\.0\.0| ):)(\d{2,5})\b/i;

/** The address on this machine that a server says it listens on. The output cannot make it name another host. */
export function serverAddress(output: string): string | undefined {
  const [, scheme = 'http', host = '', port = LISTENING.exec(output)?.[1], path = ''] = LOCAL_URL.exec(output) ?? [];
  if (!port || Number(port) > 65_535) return undefined;
  return `${scheme.toLowerCase()}://${host === '127.0.0.1' ? host : 'localhost'}:${port}${path.replace(/\.+$/, '')}`;
}
