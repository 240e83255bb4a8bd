import { lookup } from 'node:dns/promises';
import { cached } from '../../../core/base/collections';
import { oneLine } from '../../../core/base/strings';
import type { Environment } from '../../../core/base/workspace';
import type { Policy } from '../../../core/permissions/decision';
import { isRegistry } from '../../../core/permissions/judge-connection';
import type { Oversight } from '../../../core/tool-api/tool';
import { PACKAGE_REGISTRIES } from '../../../protocol/permissions';
import { proxyFor } from '../../http/fetch-route';
import { type Address, addressOf, authorityOf, isAllowed, isThisMachine, LOCALHOST } from './hosts';
import type { Localhost } from './localhost';
import { Refused, type Upstream } from './proxy';
import { connectTo } from './sockets';

/** A command that wants more unlisted hosts at once than this would bury the person in questions. */
const MOST_WAITING = 5;
const MOST_NAMED = 5;

interface Setting {
  allowedHosts: readonly string[];
  policy: Policy;
  /** The user's own variables, which may name a company proxy. */
  env: Environment;
  oversight?: Oversight;
  localhost?: Localhost;
}

/** Decides on one command's connections, and remembers which it stopped. */
export class Connections {
  readonly allowed: Address[];
  private readonly answers = new Map<string, Promise<boolean>>();
  private readonly waiting = new Set<string>();
  private readonly stopped = new Map<string, string>();
  private readonly ending = new AbortController();

  constructor(private readonly setting: Setting) {
    this.allowed = setting.allowedHosts.flatMap((host) => addressOf(host) ?? []);
  }

  async findUpstream(authority: string, scheme: 'http' | 'https'): Promise<Upstream> {
    const address = addressOf(authority);
    if (!address?.port || address.name.includes('*')) throw this.refusal(authority, 'is not a host with a port');
    const { name, port } = address;
    const own = LOCALHOST.includes(name) ? this.setting.localhost?.connect(port) : undefined;
    if (own) return { socket: await own };
    const host = port === 80 || port === 443 ? authorityOf({ name }) : authorityOf(address);
    await this.permit(host, address);
    if (isThisMachine(name)) return { socket: await connectTo(name, port) };
    const proxy = proxyFor(new URL(`${scheme}://${authorityOf(address)}`), this.setting.env);
    if (proxy) return { proxy: proxyUrl(proxy) };
    // The name is resolved once, so that the address that was checked is the one that is used.
    const found = await lookup(name, { order: 'ipv4first' });
    if (isThisMachine(found.address)) throw this.refusal(host, BY_ADDRESS);
    return { socket: await connectTo(found.address, port) };
  }

  /** Names what was stopped since the last call. */
  takeNote(): string | undefined {
    const byCause = Map.groupBy(this.stopped, ([, cause]) => cause);
    const sentences = [...byCause].map(
      ([cause, hosts]) =>
        `The sandbox stopped a connection to ${hosts.map(([host]) => host).join(', ')}, which ${cause}.`,
    );
    this.stopped.clear();
    return sentences.join(' ') || undefined;
  }

  end(): void {
    for (const host of this.waiting)
      this.refusal(host, 'was still waiting for approval. The same call would ask again');
    this.ending.abort();
  }

  private async permit(host: string, address: Address): Promise<void> {
    const { policy, allowedHosts, oversight } = this.setting;
    const { verdict, findings } = await policy.decide([{ kind: 'connection', host }]);
    if (verdict === 'deny' && findings[0]?.rule?.name === 'network') throw this.refusal(host, 'a network rule denies');
    const isLocal = isThisMachine(address.name);
    const entries = isLocal ? this.allowed.filter(({ name }) => name === address.name) : this.allowed;
    if (isAllowed(address, entries) || (isRegistry(host) && allowedHosts.includes(PACKAGE_REGISTRIES))) return;
    // A wildcard never covers this machine, in the list or in a rule.
    const byWildcard =
      verdict === 'allow' ? /[*?]/.test(findings[0]?.rule?.pattern ?? '') : isAllowed(address, this.allowed);
    if (isLocal && byWildcard) throw this.refusal(host, BY_ADDRESS);
    if (!oversight && verdict === 'allow') return;
    if (oversight && (await this.ask(host, oversight))) return;
    throw this.refusal(host, 'allowed_hosts does not cover and nobody approved');
  }

  /** One answer holds for all of the command's connections to the host. */
  private async ask(host: string, oversight: Oversight): Promise<boolean> {
    if (!this.answers.has(host) && this.waiting.size >= MOST_WAITING) {
      await Promise.race([...this.waiting].map((other) => this.answers.get(other)));
      return !this.ending.signal.aborted && this.ask(host, oversight);
    }
    return cached(this.answers, host, () => {
      this.waiting.add(host);
      return oversight.mayConnect(host, this.ending.signal).finally(() => this.waiting.delete(host));
    });
  }

  private refusal(host: string, cause: string): Refused {
    if (this.stopped.size < MOST_NAMED && !this.ending.signal.aborted) this.stopped.set(oneLine(host, 100), cause);
    return new Refused(`stopped the connection to ${host}, which ${cause}.`);
  }
}

const BY_ADDRESS = 'leads to this machine, so allowed_hosts must name it by its address';

function proxyUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error('the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http:// or https:// URL.');
}
