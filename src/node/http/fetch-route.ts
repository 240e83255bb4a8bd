import http from 'node:http';
import https from 'node:https';
import { BlockList, isIP, Socket } from 'node:net';
import type { Environment } from '../../core/base/workspace';

export interface Route {
  agent: http.Agent;
  /** The proxy's host, for messages. */
  proxy?: string;
}

/** How long a connection may take to open, and how long an unused one is kept. */
const POOLED = { keepAlive: true, timeout: 15_000 };

/** Keeps one pool of connections for each scheme and proxy. */
export function createRouter(env: Environment): (url: URL) => Promise<Route> {
  const routes = new Map<string, Promise<Route>>();
  return (url) => {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`${url.protocol} is not http or https`);
    const proxy = proxyFor(url, env);
    const key = `${url.protocol}${proxy}`;
    const route = routes.get(key) ?? openRoute(url.protocol === 'https:', proxy);
    routes.set(key, route);
    return route;
  };
}

async function openRoute(secure: boolean, proxy: string | undefined): Promise<Route> {
  if (!proxy) return { agent: withConnectTimeout(new (secure ? https : http).Agent(POOLED)) };
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    const message = 'the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http:// or https:// URL';
    throw Object.assign(new Error(message), { code: 'ENETUNREACH' });
  }
  const { proxyAgent } = await import('./fetch-proxy');
  return { agent: proxyAgent(url, secure, POOLED), proxy: url.host };
}

/** A socket only reports its timeout. That must end a connection attempt, but not the wait for a slow model. */
function withConnectTimeout(agent: http.Agent): http.Agent {
  const connect = agent.createConnection.bind(agent);
  agent.createConnection = (...args) => {
    const socket = connect(...args);
    return socket?.once('timeout', () => {
      if (!(socket instanceof Socket && socket.connecting)) return;
      socket.destroy(
        Object.assign(new Error(`no connection within ${POOLED.timeout / 1000} s`), { code: 'ETIMEDOUT' }),
      );
    });
  };
  return agent;
}

export function proxyFor(url: URL, env: Environment): string | undefined {
  const variable = (name: string) => env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined;
  const proxy =
    (url.protocol === 'https:' && variable('https_proxy')) || variable('http_proxy') || variable('all_proxy');
  if (!proxy) return undefined;
  const exceptions =
    variable('no_proxy')
      ?.toLowerCase()
      .split(/[\s,]+/) ?? [];
  return exceptions.some((exception) => covers(exception, url)) ? undefined : proxy;
}

/** An exception is `*`, a domain with its subdomains, an address or a range; all but a range may have a port. */
function covers(exception: string, url: URL): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (exception === '*' || exception === host) return true;
  if (exception.includes('/')) return inRange(host, exception);
  const [, name = '', port] = /^\[?(?:\*?\.)?(.*?)\]?(?::(\d+))?$/.exec(exception) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  return name !== '' && (host === name || (!isIP(host) && host.endsWith(`.${name}`)));
}

function inRange(host: string, range: string): boolean {
  const [network = '', bits = ''] = range.split('/');
  const version = isIP(network);
  if (!version || isIP(host) !== version || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128))
    return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
