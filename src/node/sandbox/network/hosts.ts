import { BlockList, isIP } from 'node:net';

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

const THIS_MACHINE = new BlockList();
THIS_MACHINE.addSubnet('0.0.0.0', 8);
THIS_MACHINE.addSubnet('127.0.0.0', 8);
THIS_MACHINE.addSubnet('169.254.0.0', 16);
THIS_MACHINE.addSubnet('::', 127, 'ipv6');
THIS_MACHINE.addSubnet('fe80::', 10, 'ipv6');

/** Loopback and link-local addresses. Any name other than `localhost` must be resolved first. */
export const isThisMachine = (name: string): boolean =>
  name === 'localhost' || (isIP(name) !== 0 && THIS_MACHINE.check(name, isIP(name) === 6 ? 'ipv6' : 'ipv4'));

export const LOCALHOST = ['localhost', '127.0.0.1', '::1'];

export const authorityOf = ({ name, port }: Address): string =>
  `${isIP(name) === 6 ? `[${name}]` : name}${port === undefined ? '' : `:${port}`}`;
