import type { Server, Socket } from 'node:net';
import { codeOf } from '../../../core/base/errors';
import { type Address, authorityOf, LOCALHOST } from './hosts';
import type { NetworkNamespace } from './namespace';
import { connectTo, listeningPorts, listenOn, portOf, relay, socketCount } from './sockets';

const LOOK_EVERY_MS = 200;
const MOST_PUBLISHED = 32;

interface Published {
  port: number;
  close(): void;
  isAnnounced?: boolean;
}

/** A session's `localhost` on Linux: it publishes the jobs' servers on this machine, and brings in the listed ones. */
export class Localhost {
  /** Reins's own listeners inside, which are not published. */
  private readonly own = new Set<number>();
  /** By the port inside. */
  private readonly published = new Map<number, Published>();
  private readonly admitted = new Map<string, Promise<(() => void) | undefined>>();
  /** How many of those listen already but are not yet known by their port. */
  private opening = 0;
  private jobs = 0;
  private timer?: NodeJS.Timeout;
  private looking = Promise.resolve();

  constructor(
    readonly namespace: NetworkNamespace,
    private readonly changed: () => void,
  ) {}

  get ports(): number[] {
    return [...this.published.values()].map(({ port }) => port);
  }

  /** Undefined until a server on that port has been published. */
  portOutside(inside: number): number | undefined {
    return this.published.get(inside)?.port;
  }

  async listen(host: string, port: number): Promise<Server> {
    this.opening++;
    const server = await this.namespace.listen(host, port).finally(() => this.opening--);
    const taken = portOf(server);
    this.own.add(taken);
    return server.on('close', () => this.own.delete(taken));
  }

  /** Undefined where no command listens on the port. */
  connect(port: number): Promise<Socket> | undefined {
    const address = this.serving().get(port);
    return address === undefined ? undefined : this.namespace.connect(address, port);
  }

  /** Whether a server of the user's has the port, and nothing inside answers on it. */
  hides(port: number): boolean {
    return (
      listeningPorts('self').has(port) && !this.ports.includes(port) && !listeningPorts(this.namespace.pid).has(port)
    );
  }

  /**
   * Makes the user's listed servers answer inside under their own port, for any protocol. Resolves with the entries for
   * which that is not possible, and which must therefore go through the proxy.
   */
  async admit(allowed: readonly Address[]): Promise<Address[]> {
    const wanted = new Map(allowed.filter(({ name }) => LOCALHOST.includes(name)).map((at) => [authorityOf(at), at]));
    for (const [key, opened] of this.admitted) {
      if (wanted.has(key)) continue;
      this.admitted.delete(key);
      (await opened)?.();
    }
    const left: Address[] = [];
    for (const [key, address] of wanted) {
      if (!this.admitted.has(key)) this.admitted.set(key, this.relayOut(address));
      if (!(await this.admitted.get(key))) left.push(address);
    }
    return left;
  }

  /** Publishes servers until the result is called. The ports that a test run opens on its own are of no use outside. */
  jobStarts(): () => void {
    this.jobs++;
    let [ticks, seen] = [0, ''];
    const tick = () => {
      // The table of ports is slow to read on a machine with much memory, and the count of sockets is not.
      const count = socketCount(this.namespace.pid);
      if (this.opening > 0 || (count === seen && ++ticks % 10 !== 0)) return;
      seen = count;
      this.look();
    };
    this.timer ??= setInterval(tick, LOOK_EVERY_MS).unref();
    return () => {
      if (--this.jobs === 0) {
        clearInterval(this.timer);
        this.timer = undefined;
      }
      this.look();
    };
  }

  /** Says once where each server can be opened. */
  takeNews(): string | undefined {
    const news = [...this.published].filter(([port, { isAnnounced }]) => !isAnnounced && this.serving().has(port));
    for (const [, published] of news) published.isAnnounced = true;
    const sentences = news.map(([inside, { port }]) =>
      port === inside
        ? `The browser reaches the server at http://localhost:${port}.`
        : `Port ${inside} is not free outside the sandbox, so the browser reaches this server at http://localhost:${port}.`,
    );
    return sentences.join(' ') || undefined;
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    this.jobs = 0;
    this.look();
    await Promise.all([this.looking, this.admit([])]);
    this.namespace.close();
  }

  private serving(): Map<number, string> {
    return new Map([...listeningPorts(this.namespace.pid)].filter(([port]) => !this.own.has(port)));
  }

  private async relayOut({ name, port }: Address): Promise<(() => void) | undefined> {
    if (!port) return undefined;
    const server = await this.listen(name === '::1' ? name : '127.0.0.1', port).catch(() => undefined);
    return server && relay(server, () => connectTo(name, port));
  }

  private look(): void {
    this.looking = this.looking.then(() => this.publishAll()).catch(() => {});
  }

  private async publishAll(): Promise<void> {
    const before = this.ports.join();
    const serving = this.jobs > 0 ? this.serving() : new Map<number, string>();
    for (const [port, { close }] of this.published) {
      if (serving.has(port)) continue;
      this.published.delete(port);
      close();
    }
    for (const [port, address] of serving) {
      if (this.published.has(port) || this.published.size >= MOST_PUBLISHED) continue;
      const servers = await listenOnLocalhost(port).catch(async () => [await listenOn('127.0.0.1', 0)] as const);
      const closers = servers.map((server) => relay(server, () => this.namespace.connect(address, port)));
      this.published.set(port, { port: portOf(servers[0]), close: () => closers.map((close) => close()) });
    }
    if (this.ports.join() !== before) this.changed();
  }
}

/** A browser may take `localhost` for either address, so the port must be free on both. */
async function listenOnLocalhost(port: number): Promise<readonly [Server, ...Server[]]> {
  const first = await listenOn('127.0.0.1', port);
  try {
    return [first, await listenOn('::1', port)];
  } catch (error) {
    if (codeOf(error) !== 'EADDRINUSE') return [first];
    first.close();
    throw error;
  }
}
