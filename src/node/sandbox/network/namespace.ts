import { type ChildProcess, spawn } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { oneLine } from '../../../core/base/strings';

const START_MS = 10_000;

/**
 * Runs inside the namespace and keeps it alive. A socket belongs to the namespace in which it was made, so this only
 * makes sockets and hands them to Reins. No traffic passes through it.
 */
const HOLDER = `
const net = require('node:net');
process.on('disconnect', () => process.exit());
process.on('message', ({ id, listens, host, port }) => {
  const socket = listens ? net.createServer().listen(port, host) : net.connect({ host, port }).pause();
  socket.on('error', (error) => process.send({ id, error: error.message }));
  socket.on(listens ? 'listening' : 'connect', () => process.send({ id }, socket, () => listens && socket.close()));
});
process.send({ id: 0, pid: process.pid });`;

interface Reply {
  id: number;
  pid?: number;
  error?: string;
}

/** A Linux network namespace with nothing but loopback, which all of a session's commands join. */
export class NetworkNamespace {
  /** Of the process that holds the namespace. */
  pid = 0;
  isAlive = true;
  private readonly waiting = new Map<number, PromiseWithResolvers<unknown>>();
  private requests = 0;

  static async open(bubblewrap: string): Promise<NetworkNamespace> {
    // `--dev` would add a second user namespace, from which the network namespace could not be joined.
    const options = ['--die-with-parent', '--unshare-user-try', '--unshare-net', '--dev-bind', '/', '/'];
    const child = spawn(bubblewrap, [...options, '--', process.execPath, '-e', HOLDER], {
      cwd: '/',
      detached: true,
      env: { ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    const namespace = new NetworkNamespace(child);
    const deadline = setTimeout(() => namespace.close(), START_MS);
    await namespace.replyTo(0).finally(() => clearTimeout(deadline));
    child.unref();
    child.stderr?.destroy();
    return namespace;
  }

  private constructor(private readonly child: ChildProcess) {
    let complaint = '';
    const fail = () => {
      this.isAlive = false;
      for (const { reject } of this.waiting.values()) reject(new Error(oneLine(complaint, 200) || 'without a message'));
      this.waiting.clear();
    };
    child.stderr?.on('data', (bytes) => {
      complaint += bytes;
    });
    child.on('error', fail).on('close', fail);
    child.on('message', ({ id, pid, error }: Reply, socket) => {
      this.pid = pid ?? this.pid;
      if (error) this.waiting.get(id)?.reject(new Error(error));
      else this.waiting.get(id)?.resolve(socket);
      this.waiting.delete(id);
      if (this.waiting.size === 0) child.channel?.unref();
    });
  }

  /** The options with which `nsenter` starts a program in here. */
  get entry(): string[] {
    const hasOwnUsers = readlinkSync(`/proc/${this.pid}/ns/user`) !== readlinkSync('/proc/self/ns/user');
    return ['--target', String(this.pid), '--net', ...(hasOwnUsers ? ['--user', '--preserve-credentials'] : []), '--'];
  }

  async listen(host: string, port: number): Promise<Server> {
    const server = (await this.request({ listens: true, host, port })) as Server;
    return Object.assign(server, { allowHalfOpen: true }).unref();
  }

  async connect(host: string, port: number): Promise<Socket> {
    return Object.assign((await this.request({ host, port })) as Socket, { allowHalfOpen: true });
  }

  close(): void {
    this.isAlive = false;
    this.child.kill('SIGKILL');
  }

  private request(wanted: { listens?: boolean; host: string; port: number }): Promise<unknown> {
    if (!this.isAlive) return Promise.reject(new Error("the sandbox's network has ended."));
    const id = ++this.requests;
    this.child.send({ id, ...wanted });
    return this.replyTo(id);
  }

  private replyTo(id: number): Promise<unknown> {
    const reply = Promise.withResolvers<unknown>();
    this.waiting.set(id, reply);
    this.child.channel?.ref();
    return reply.promise;
  }
}
