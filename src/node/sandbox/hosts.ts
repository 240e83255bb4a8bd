import { isIP } from 'node:net';

export interface Address {
  /** In lower case, and without brackets. */
  name: string;
  port?: number;
}

/** Reads `name`, `name:port`, `[::1]:port` and the host of a URL. Undefined for anything else. */
export function addressOf(text: string): Address | undefined {
  const authority = text.trim().replace(/^\w+:\/\/|\/.*$/g, '');
  const [, host = '', port] = /^(.*?)(?::(\d+))?$/.exec(isIP(authority) === 6 ? `[${authority}]` : authority) ?? [];
  const wildcard = /^\*(\.|$)/.exec(host)?.[0] ?? '';
  const rest = host.slice(wildcard.length);
  if (wildcard !== '*' && (/[@?#*\\]/.test(rest) || !URL.canParse(`http://${rest}`))) return undefined;
  const name = rest && new URL(`http://${rest}`).hostname.replace(/^\[|\]$|\.$/g, '');
  return { name: wildcard + name, port: port === undefined ? undefined : Number(port) };
}

/** `*.example.com` covers the names below example.com, and an entry without a port covers every port. */
export function isAllowed({ name, port }: Address, allowed: readonly Address[]): boolean {
  const namesIt = (entry: string) => (entry.startsWith('*') ? name.endsWith(entry.slice(1)) : name === entry);
  return allowed.some((entry) => namesIt(entry.name) && (entry.port === undefined || entry.port === port));
}
