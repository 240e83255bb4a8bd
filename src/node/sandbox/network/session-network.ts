import { Localhost } from './localhost';
import { NetworkNamespace } from './namespace';
import { listeningPortsOnMac } from './sockets';

/** Nothing lives in the namespace between commands, so an idle session gives up the process that holds it. */
const IDLE_MS = 300_000;

/** Makes a session's `localhost` when a command needs it, and keeps it for as long as any runs. */
export class SessionNetwork {
  /** Only on Linux. */
  localhost?: Localhost;
  private opening?: Promise<Localhost>;
  private usersPorts?: Promise<number[] | undefined>;
  private commands = 0;
  private idle?: NodeJS.Timeout;

  constructor(private readonly changed: () => void) {}

  async open(bubblewrap: string): Promise<Localhost> {
    if (this.localhost?.namespace.isAlive === false) void this.close();
    this.opening ??= NetworkNamespace.open(bubblewrap).then(
      (namespace) => {
        this.localhost = new Localhost(namespace, this.changed);
        return this.localhost;
      },
      (error) => {
        this.opening = undefined;
        throw error;
      },
    );
    this.closeWhenIdle();
    return this.opening;
  }

  /** For macOS. They are listed only while none of the session's commands runs, whose servers would count too. */
  portsOfUser(): Promise<number[] | undefined> {
    this.usersPorts ??= listeningPortsOnMac();
    return this.usersPorts;
  }

  /** Call the result when the command has ended. */
  commandStarts(): () => void {
    if (this.commands++ === 0) this.usersPorts = undefined;
    return () => {
      this.commands--;
      this.closeWhenIdle();
    };
  }

  async close(): Promise<void> {
    const { opening } = this;
    clearTimeout(this.idle);
    this.opening = undefined;
    this.localhost = undefined;
    await opening?.then((localhost) => localhost.close()).catch(() => {});
  }

  private closeWhenIdle(): void {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.commands === 0 && this.close(), IDLE_MS).unref();
  }
}
