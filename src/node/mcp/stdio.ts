import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { type JSONRPCMessage, type MCPTransport, validateJSONRPCMessage } from '@ai-sdk/mcp';
import { execa } from 'execa';
import type { Config, McpServerConfig } from '../../core/base/config';
import { codeOf } from '../../core/base/errors';
import { absolutePath } from '../../core/base/paths';
import { tailOf } from '../../core/base/strings';
import { hiddenVariables } from '../../core/shell/environment';
import { endTree } from '../shell/process-tree';
import { startWatchdog, type Watchdog } from '../shell/watchdog';
import type { McpHost } from './host';
import { lenientMessage } from './lenient';

const LONGEST_MESSAGE = 64 << 20;
/** How long to wait for the rest of stderr after a server exits, if one of its children keeps the pipes open. */
const DRAIN_MS = 200;
const hasGroups = process.platform !== 'win32';

/** Unlike the library's own transport, it ends the server's children too (`npx` has some), and says why one died. */
export class StdioTransport implements MCPTransport {
  readonly supportsProtocolVersionDiscovery = true;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server ended by itself. */
  failure: Error | undefined;
  private readonly tag = `REINS_MCP_${randomUUID().replaceAll('-', '').slice(-12)}`;
  private running?: { child: ChildProcess; killTree(): void; watchdog?: Watchdog };
  private closing?: Promise<void>;
  private unfinishedLine = '';
  private lastErrors = '';

  constructor(
    private readonly server: Extract<McpServerConfig, { type: 'local' }>,
    private readonly config: Config,
    private readonly host: McpHost,
    private readonly lost: (error: Error) => void,
  ) {}

  async start(): Promise<void> {
    const { workspace, secrets } = this.host;
    const [program = '', ...args] = this.server.command;
    const cwd = absolutePath(this.server.cwd ?? '.', workspace);
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`Its "cwd", ${cwd}, is not a folder`);
    const hidden = hiddenVariables(workspace.env, this.config, secrets).map((name) => [name, undefined]);
    const subprocess = execa(program.startsWith('~') ? absolutePath(program, workspace) : program, args, {
      cwd,
      env: { ...workspace.env, ...Object.fromEntries(hidden), ...this.server.environment, [this.tag]: '1' },
      extendEnv: false,
      buffer: false,
      reject: false,
      ...(hasGroups ? { detached: true } : { killDescendants: true }),
    });
    const { pid, nodeChildProcess: child } = subprocess;
    if (pid === undefined) throw new Error(`${program} could not be run (${codeOf((await subprocess).cause)})`);
    const watchdog = hasGroups ? startWatchdog(this.tag, '') : undefined;
    watchdog?.watch([pid]);
    this.running = { child, watchdog, killTree: () => void subprocess.kill() };

    child.stdin?.on('error', () => {});
    child.stdout?.setEncoding('utf8').on('data', (text: string) => this.receive(text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.lastErrors = tailOf(this.lastErrors + text, 4000);
    });
    child.once('exit', (code, signal) => {
      const fail = () => {
        const stderr = tailOf(secrets.redact(this.lastErrors.replace(/^\s+at .*\n/gm, '')).trim(), 300);
        this.fail(`It ended with ${signal ?? `exit code ${code}`}${stderr && `: ${stderr}`}`);
      };
      child.once('close', fail);
      setTimeout(fail, DRAIN_MS).unref();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.closing) throw this.failure ?? new Error('The connection is closed');
    this.running?.child.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    this.closing ??= this.end();
    return this.closing;
  }

  private async end(): Promise<void> {
    if (!this.running) return;
    const { child, watchdog, killTree } = this.running;
    this.onclose?.();
    child.stdin?.end();
    if (hasGroups) await endTree({ groups: () => (child.pid ? [child.pid] : []), tag: this.tag });
    else killTree();
    watchdog?.dismiss();
  }

  private fail(reason: string): void {
    if (this.closing) return;
    this.failure = new Error(reason);
    this.lost(this.failure);
    void this.close();
  }

  private receive(text: string): void {
    const [first = '', ...rest] = text.split('\n');
    const lines = [this.unfinishedLine + first, ...rest];
    this.unfinishedLine = lines.pop() ?? '';
    if (this.unfinishedLine.length > LONGEST_MESSAGE) {
      this.unfinishedLine = '';
      this.fail(`It sent a message of more than ${LONGEST_MESSAGE >> 20} MB`);
    }
    for (const line of lines) {
      try {
        this.onmessage?.(validateJSONRPCMessage(lenientMessage(JSON.parse(line))));
      } catch {
        // Servers print banners and logs here too, and answer calls that were given up.
      }
    }
  }
}
